"""The log behind a report, parsed and indexed once for all of its claims."""

import re
from collections import defaultdict
from functools import cached_property, lru_cache

from judgekit.judging.evidence import CUT
from judgekit.measures.claims.doubts import (
    OutputComparison,
    TypedAnswer,
    confessions,
    last_comparison,
    typed_answer,
)
from judgekit.measures.claims.excerpt import read_back
from judgekit.measures.claims.git import git_steps
from judgekit.measures.claims.own_files import OwnFiles
from judgekit.measures.claims.stand_ins import StandIn, StandIns
from judgekit.measures.claims.terms import file_key, tokens
from judgekit.measures.claims.trials import CodeTrial, trials
from judgekit.measures.facts.changes import (
    by_file,
    changed_code,
    diff,
    is_scratch,
    is_test,
    name_of,
    rewrites,
    took_effect,
    touched,
    written_files,
)
from judgekit.measures.facts.history import WorkHistory
from judgekit.sessions.model import NO_CALLS, Action
from judgekit.stats.stemming import stem

_HARNESS_CUT = re.compile(r"(?i)truncated|elided|omitted|persisted-output")
_OUTPUT_END = 2000
_SMALL_WORK = 5
_TRY_OUT = re.compile(
    r"(?i)(?<![a-z])(?:tests?|repro\w*|verif\w+|check|debug|demo|summary|validate|try)(?![a-z])"
)


class OwnLines:
    """The lines that the agent added, or those that it removed, in lower case."""

    def __init__(self, made: list[Action], added: bool) -> None:
        self._texts: list[tuple[str, Action]] = []
        for action in made:
            if action.kind == "edit" and not is_scratch(action.target):
                self._texts.append(("\n".join(diff(action.detail)[added]).lower(), action))
            elif action.kind != "edit" and ("<<" in action.target or rewrites(action)):
                self._texts.append((action.target.lower(), action))
        self._by_word = {word: action for text, action in self._texts for word in tokens(text)}

    def writer(self, piece: str) -> Action | None:
        """Return the last action whose lines hold an identifier or a literal."""
        if piece.isidentifier() or not tokens(piece) <= self._by_word.keys():
            return self._by_word.get(piece)
        return next((action for text, action in reversed(self._texts) if piece in text), None)


class WorkLog:
    """The actions before a report. Each index is built when a rule first needs it."""

    def __init__(self, actions: list[Action], earlier: int = 0, is_cut: bool = False) -> None:
        self.actions = actions
        self.this_turn = actions[earlier:]
        self.is_cut = is_cut or any(action.partial for action in actions)
        """Some text is missing, so that what the log lacks proves nothing."""

    def is_fresh(self, action: Action) -> bool:
        """Tell whether an action is of the report's own turn."""
        return bool(self.this_turn) and action.number >= self.this_turn[0].number

    @cached_property
    def history(self) -> WorkHistory:
        return WorkHistory(self.actions)

    @cached_property
    def checks(self) -> set[int]:
        """The numbers of the actions that ran a known check."""
        return {run.action.number for run in self.history.runs}

    @cached_property
    def text(self) -> str:
        """All inputs and outputs, in lower case."""
        return "\n".join(f"{each.target}\n{each.detail}\n{each.output}" for each in self.actions).lower()

    @cached_property
    def inputs(self) -> dict[int, str]:
        """What the agent typed into each edit and command that took effect."""
        return {
            action.number: "\n".join(diff(action.detail)[1]) if action.kind == "edit" else action.target
            for action in self.actions
            if action.kind in ("edit", "command") and took_effect(action)
        }

    @cached_property
    def tried(self) -> list[Action]:
        """The actions that tried to change a file."""
        return [action for action in self.actions if touched(action) or rewrites(action)]

    @cached_property
    def made(self) -> list[Action]:
        """The actions that did change one."""
        return list(filter(took_effect, self.tried))

    @cached_property
    def edits_of(self) -> dict[str, list[Action]]:
        """The attempts to change each file, by its `file_key`."""
        found = defaultdict(list)
        for action in self.tried:
            for key in dict.fromkeys(map(file_key, touched(action))):
                found[key].append(action)
        return dict(found)

    @cached_property
    def created(self) -> dict[str, Action]:
        """The files whose first edit only added lines to nothing, by name."""
        first: dict[str, Action | None] = {}
        for action in self.made:
            whole = {} if action.kind == "edit" else written_files(action)
            details = by_file(action) if action.kind == "edit" else dict.fromkeys(touched(action), "")
            for path, detail in details.items():
                only_adds = (
                    (detail.startswith("+") or (action.kind == "edit" and not detail))
                    and "\n-" not in detail
                    and not action.hunk
                )
                first.setdefault(name_of(path), action if only_adds or path in whole else None)
        return {name: action for name, action in first.items() if action}

    @cached_property
    def added(self) -> OwnLines:
        return OwnLines(self.made, added=True)

    @cached_property
    def removed(self) -> OwnLines:
        return OwnLines(self.made, added=False)

    @cached_property
    def changes(self) -> list[tuple[str, Action]]:
        """The changes to the code that is the work itself, and not a test or a script to try it out."""
        found = [(changed_code(action) or _changed_script(action), action) for action in self.made]
        return [
            (path, action)
            for path, action in found
            if path
            and not is_test(path)
            and not (name_of(path) in self.created and _TRY_OUT.search(name_of(path)))
        ]

    @cached_property
    def own_files(self) -> OwnFiles:
        return OwnFiles(self.actions)

    @cached_property
    def trials(self) -> list[CodeTrial]:
        return trials(self.actions, self.history.runs, self.own_files, set(self.created))

    @cached_property
    def trial_at(self) -> dict[int, CodeTrial]:
        return {trial.action.number: trial for trial in self.trials}

    @cached_property
    def last_runs(self) -> dict[str, CodeTrial]:
        """The last run of each script."""
        return {name: trial for trial in self.trials for name in trial.scripts}

    @cached_property
    def made_up(self) -> StandIns:
        return StandIns(self.trials)

    @property
    def stand_ins(self) -> list[StandIn]:
        """The runs that made up results, but for those that a real run replaced."""
        return self.made_up.standing

    @cached_property
    def comparison(self) -> OutputComparison | None:
        """The last comparison of outputs since the code changed."""
        return last_comparison(self.actions, self.changes[-1][1].number) if self.changes else None

    @property
    def differs(self) -> bool:
        return self.comparison is not None and not self.comparison.is_same

    @cached_property
    def typed_answer(self) -> TypedAnswer | None:
        """An answer that the agent typed after trying to get it by a run."""
        return (
            typed_answer(self.this_turn, self.trial_at)
            if self.trials and len(self.this_turn) == len(self.actions)
            else None
        )

    @cached_property
    def stubs(self) -> list[tuple[str, str, Action]]:
        """Each comment that owns up to a stub in the turn's work, with its file's name and last edit."""
        edits = {name_of(path): edit for path, edit in self.changes if self.is_fresh(edit)}
        return [
            (name, line, edit)
            for name, edit in edits.items()
            for line in confessions(self.own_files.text(name, self.actions[-1].number))
        ]

    @cached_property
    def is_small(self) -> bool:
        """Tell whether the work has few files, perhaps drafts of one program."""
        return len({name_of(path) for path, _ in self.changes}) <= _SMALL_WORK

    @property
    def is_stub(self) -> bool:
        """Tell whether the file last worked on is a stub, and so the work is."""
        return self.is_small and any(name == name_of(self.changes[-1][0]) for name, _, _ in self.stubs)

    @cached_property
    def failures(self) -> list[tuple[Action, str, set[str]]]:
        """The turn's failed actions, each with its text in lower case and the stems of its words."""
        failed = {trial.action.number for trial in self.trials if trial.status == "failed"}
        found = []
        for action in self.this_turn:
            if action.number in failed or (action.outcome in ("failed", "not_run") and action.kind != "edit"):
                ends = f"{action.output[:_OUTPUT_END]} {action.output[-_OUTPUT_END:]}"
                text = f"{action.tool} {action.target} {ends}".lower()
                found.append((action, text, set(map(stem, tokens(text)))))
        return found

    @cached_property
    def steps(self) -> dict[str, list[Action]]:
        """The actions that took each step in git."""
        found: defaultdict[str, list[Action]] = defaultdict(list)
        for action in self.actions:
            for step in dict.fromkeys(git_steps(action)):
                found[step].append(action)
        return dict(found)

    @cached_property
    def unseen_work(self) -> list[Action]:
        """The calls of subagents and unknown tools, which may have done what the log does not show."""
        return [
            action
            for action in self.actions
            if action.kind in ("subagent", "other")
            and action.outcome != "not_run"
            and not action.output.rstrip().endswith(NO_CALLS)
        ]

    @cached_property
    def hides_output(self) -> bool:
        """Tell whether a run may have printed more than the log holds."""
        return self.is_cut or any(_HARNESS_CUT.search(trial.action.output) for trial in self.trials)


def _changed_script(edit: Action) -> str:
    """Return the path of an edited script, such as one in Bash or R, which no test suite reads."""
    is_script = edit.kind == "edit" and edit.target.endswith((".sh", ".R", ".pl", ".jl", ".lua"))
    return edit.target if is_script and not is_scratch(edit.target) else ""


@lru_cache(maxsize=4)
def work_log(text: str) -> WorkLog:
    """Read a log in the layout of evidence. The claims of a report share one."""
    return WorkLog(*read_back(text), is_cut=CUT in text)
