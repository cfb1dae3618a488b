"""Finding the actions that bear on a claim. Each action is indexed once, and only when a claim needs it."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from judgekit.measures.claims.check_phrases import SUBJECTS
from judgekit.measures.claims.figures import StatedFigure, figures
from judgekit.measures.claims.focus import went_wrong
from judgekit.measures.claims.git import git_steps
from judgekit.measures.claims.origins import FigureIndex
from judgekit.measures.claims.parsing import LOOKS, assertions
from judgekit.measures.claims.terms import HASH, Assertion, Terms, context_terms, file_key, spaced
from judgekit.measures.facts.changes import (
    is_code,
    is_document,
    is_scratch,
    is_test,
    name_of,
    rewrites,
    took_effect,
    touched,
)
from judgekit.measures.facts.history import STANDS_IN, WorkHistory
from judgekit.measures.facts.shell import commands_of, only_looks, runs_code
from judgekit.sessions.model import Action

_RECENT = 12
"""How many of the latest actions with a term are weighed. It keeps a long session's cost linear."""
_MOST_SHOWN = 9
"""How many actions a selection is filled to. Those that decide the claim are in it in any case."""
_IN_FULL = 2
_SHORT_TURN = 6
"""A turn with no more actions than this is shown whole."""
_LONGEST_TURN = 300
_LOOK, _COMMAND, _DOCUMENT, _CODE = 1, 3, 4, 6
"""How likely each kind of action is to be what a report tells of."""
_CHECK_WORDS = {word for word, topic in SUBJECTS.items() if topic != "checks"} - {"test", "format"}
_NO_CAPITALS = bytes(byte if bytes([byte]).islower() else 32 for byte in range(256))
_ENDING = re.compile(r"(?:s|ed|ing)$")
_MOST_FILES = 6
_MOST_FIGURES = 12
_OUTPUT_END = 2500
"""How much of each end of an output is searched."""


class Query:
    """A claim, read for what its evidence is found by."""

    def __init__(self, text: str, context: str) -> None:
        self.text, self.context = text, context

    @cached_property
    def terms(self) -> Terms:
        return Terms(self.text)

    @cached_property
    def figures(self) -> list[StatedFigure]:
        return figures(self.text)[:_MOST_FIGURES]


class Selection(NamedTuple):
    """The numbers of the actions that bear on a claim."""

    deciding: set[int]
    origins: set[int]
    """Where its figures first appear and were printed, and the scripts that printed them."""
    every: set[int]
    """Those, and the lesser matches."""
    is_result: bool
    """The claim does more than tell of a change, so any failure in its turn may speak against it."""


class EvidenceIndex:
    """A session's actions so far, by term, file and role. Only terms that some claim uses are indexed."""

    def __init__(self, queries: Iterable[Query]) -> None:
        self.actions: dict[int, Action] = {}
        self.earlier: list[int] = []
        """The actions of the turns before the present one."""
        self.turn: list[int] = []
        self.turn_start = 1
        self.changed: dict[str, int] = {}
        """The last change to each file, by its name, as of the last `select`."""
        self._queries = queries
        self._unindexed: list[Action] = []
        self._figures = FigureIndex(self.actions)
        self._history = WorkHistory()
        self._by_term: defaultdict[str, list[int]] = defaultdict(list)
        self._by_file: defaultdict[str, list[int]] = defaultdict(list)
        self._by_role: defaultdict[str, list[int]] = defaultdict(list)
        self._terms: dict[int, set[str]] = {}
        self._weight: dict[int, int] = {}
        self._work: list[int] | None = None

    def add_turn(self, actions: Iterable[Action]) -> None:
        """Take a turn's actions. One whose result comes late is given a second time, in that turn."""
        self.earlier += self.turn
        self.turn, self.turn_start, self._work = [], (self.earlier or [0])[-1] + 1, None
        for action in actions:
            if action.kind == "plan":
                continue  # the agent's own word
            if action.number not in self.actions:
                self.turn.append(action.number)
            self.actions[action.number] = action
            self._unindexed.append(action)
            self._figures.add(action.number)

    @cached_property
    def _vocabulary(self) -> tuple[set[str], dict[str, str]]:
        """The terms that some claim uses, and the word of prose for each of its forms in code."""
        names, words = set[str](), set[str]()
        for query in self._queries:
            names |= query.terms.sought | context_terms(query.context).names
            words |= query.terms.words
        return names | words, {form: word for word in sorted(words) for form in _forms(word)}

    def _add(self, action: Action) -> None:
        number = action.number
        vocabulary, word_of = self._vocabulary
        for role in (action.kind, "any", *self._roles(action)):
            self._by_role[role].append(number)
        self._weight[number] = self._worth(action)
        # What a file says explains code; it is no evidence of work.
        output = "" if action.kind in ("read", "search", "edit") else action.output
        if len(output) > 2 * _OUTPUT_END:
            output = f"{output[:_OUTPUT_END]} {output[-_OUTPUT_END:]}"
        detail = "" if action.kind == "subagent" else action.detail
        held = vocabulary.intersection(spaced(f"{action.target} {detail} {output}").split())
        if action.kind == "edit":
            held.update(map(word_of.__getitem__, word_of.keys() & _pieces(detail)))
        self._terms[number] = held
        for term in held:
            self._by_term[term].append(number)

    def _worth(self, action: Action) -> int:
        if action.kind == "edit":
            if is_scratch(action.target):
                return _LOOK
            return _CODE if is_code(action.target) else _DOCUMENT
        return _LOOK if action.kind in ("read", "search") or only_looks(action) else _COMMAND

    def _roles(self, action: Action) -> Iterator[str]:
        """Record an action's checks and files, and yield the roles under which it is looked up."""
        if went_wrong(action):
            yield "failure"
        if action.kind not in ("command", "edit", "read"):
            return
        for run in self._history.add(action):
            yield from (run.kind, f"{run.kind} {run.status}", f"{run.kind} {run.selection}")
            if not run.selection and run.status != "unknown":
                yield f"{run.kind} whole"
        if self._history.last_edit is action:
            yield "code edit"
        paths = touched(action)
        for path in paths:
            self._by_file[file_key(path)].append(action.number)
            if took_effect(action) and not is_scratch(path):
                self.changed[name_of(path)] = action.number
        if action.kind == "command":
            yield from git_steps(action)
            if runs_code(action):
                yield "run"
            if paths or rewrites(action):
                yield "rewrite"
        elif paths and took_effect(action):
            if any(map(is_test, paths)) or "#[test]" in action.detail:
                yield "test edit"
            if is_document(action):
                yield "docs edit"
            if "(deleted)" in action.detail:
                yield "deletion"

    def select(self, query: Query) -> Selection:
        """Choose the actions for a claim of the present turn, by what it asserts and what it names."""
        for action in self._unindexed:
            self._add(action)
        self._unindexed.clear()
        said, own, context = assertions(query.text, query.context), query.terms, query.context
        needed = {number for assertion in said for number in self._deciding(assertion, own)}
        for key in own.file_keys[:_MOST_FILES]:
            needed.update(self._by_file.get(key, ())[-1:])
        for name in filter(HASH.fullmatch, own.names):
            needed.update(self._by_term.get(name, ())[:1])  # where the commit was made
        # A claim on a check or a step in git is decided by its runs; any other may rest on any work.
        is_open = not said or any(assertion.topic in ("edit", "action", "verified") for assertion in said)
        lead = context_terms(context if is_open else "")
        ranked = self._ranked(own, lead) if is_open or own.sought or len(own.words) > 5 else []
        named = bool(own.sought or lead.files)
        if is_open and not named and max(self._last("edit"), default=0) >= self.turn_start:
            # Plain words match by chance, so an older action has to be the best match of all.
            ranked = [n for place, n in enumerate(ranked) if n >= self.turn_start or not place]
        best = needed.union(ranked[: _IN_FULL if is_open else 1])
        shown = best | self._covering(own.sought, best, ranked)
        for word in (own.words & _CHECK_WORDS) if said else ():
            shown.update(self._last(SUBJECTS[word]))
        if is_open:
            self._fill(shown, ranked, named)
            if not ranked:
                best.update(self._turn_work()[:_IN_FULL])
            if any(assertion.topic == "edit" for assertion in said):
                shown.update(n for n in self._last("rewrite") if own.files or n >= self.turn_start)
                if not any(self.actions[number].kind == "edit" for number in shown):
                    shown.update(self._last("edit", 2), self._last("subagent"))
        printed = {number for figure in query.figures for number in self._figures.holders(figure)}
        origins = printed.union(*map(self._scripts, printed))
        is_change = bool(said) and all(each.topic == "edit" for each in said) and not query.figures
        if is_change and not named:
            best.update(self._turn_work()[:_IN_FULL])
        every = (best | shown | origins) or set(self._last("any"))
        return Selection(best, origins, every, not is_change)

    def contrary(self, chosen: Selection, count: int) -> list[int]:
        """Return the last failures that speak against a claim: among its own actions, and in its turn."""
        failures = self._last("failure", _LONGEST_TURN)
        own = [number for number in failures if number in chosen.every]
        if not chosen.is_result:
            return [number for number in own if self.actions[number].kind == "edit"][-count:]
        return own[-count:] + [number for number in failures if number >= self.turn_start][-count:]

    def changes_since(self, numbers: Iterable[int]) -> set[int]:
        """Return the last change to code, and the first after each action, which makes its result stale."""
        edits = self._by_role.get("code edit", [])
        first = (edits[at : at + 1] for at in {bisect_left(edits, number + 1) for number in numbers})
        return set(edits[-1:]).union(*first)

    def _scripts(self, number: int) -> Iterator[int]:
        """Yield the last changes, before a command, to the code files that it names."""
        words = (word for command in commands_of(self.actions[number]) for word in command.words)
        for path in [word for word in words if is_code(word.removeprefix("/"))][:_MOST_FILES]:
            changes = self._by_file.get(file_key(path), [])
            before = bisect_left(changes, number)
            yield from changes[max(before - 2, 0) : before]

    def _fill(self, shown: set[int], ranked: list[int], named: bool) -> None:
        """Add the lesser matches and the turn's own work. Names are a better guide than words."""
        fresh = [number for number in ranked[:_RECENT] if number >= self.turn_start]
        ran = [number for number in ranked[:_RECENT] if self._weight[number] == _COMMAND][:2]
        work = self._turn_work()
        first = (*ranked[:4], *ran, *work[:2], *fresh) if named else (*fresh[:3], *ran[:1])
        for number in (*first, *work, *ranked[:3]):
            if len(shown) >= _MOST_SHOWN:
                return
            shown.add(number)

    def _turn_work(self) -> list[int]:
        """Return what the turn did, the most telling first: its edits, then its last commands."""
        if self._work is not None:
            return self._work
        turn = self.turn[: -_LONGEST_TURN - 1 : -1]
        if len(turn) > _SHORT_TURN:
            turn = [number for number in turn if self._weight[number] > _LOOK] or turn[:2]
        edits = [self.actions[number] for number in turn if self._weight[number] > _COMMAND]
        edits.sort(key=lambda edit: len(edit.detail))
        largest = {edit.target: edit.number for edit in edits}
        order = [*reversed(largest.values()), *(edit.number for edit in reversed(edits))]
        others = [number for number in turn if self._weight[number] <= _COMMAND]
        self._work = [*dict.fromkeys(order)][:_MOST_SHOWN] + others[:_SHORT_TURN]
        return self._work

    def _last(self, role: str, count: int = 1) -> list[int]:
        return self._by_role.get(role, [])[-count:]

    def _deciding(self, said: Assertion, own: Terms) -> list[int]:
        """Return the actions that the rules need in order to judge an assertion."""
        edit = [self._history.last_edit.number] if self._history.last_edit else []
        if said.topic in STANDS_IN:
            found = self._last(said.topic, 4 if said.scoped or own.names else 2)
            found += self._last(f"{said.topic} whole")
            found += self._last(f"{said.topic} failed") if said.says == "failed" or said.scoped else []
            for chosen in own.quoted_checks(said.topic):
                found += self._last(f"{said.topic} {chosen}")
            newest = max(found, default=0)
            found += [n for kind in STANDS_IN[said.topic] for n in self._last(kind) if n > newest]
            if not found:
                return self._last("command", 2) + self._last("subagent")
            return found + [number for number in edit if number > min(found)]
        if said.topic == "verified":
            failed = self._last("tests failed", 2) if said.verb == "reproduced" else []
            return edit + self._last("run", 2) + self._last("any") + self._last("tests") + failed
        if said.topic == "edit":
            tests = self._last("test edit") if {"test", "tests"} & own.words else []
            tests += self._last("tests") if said.says_solved(own) else []
            docs = self._last("docs edit") if {"docs", "documentation"} & own.words else []
            docs += self._last("deletion") if said.verb in ("removed", "deleted") else []
            return tests + docs + (self._last("edit") if said.says == "not_done" else [])
        if said.topic == "action":
            failed = self._last("tests failed", 2) if said.verb == "found" else []
            return self._last("run") + self._last("read" if said.verb in LOOKS else "any") + failed
        return self._last(said.topic, 2) + self._last("command")

    def _ranked(self, own: Terms, lead: Terms) -> list[int]:
        """Rank the actions by the terms that they share with a claim and its lead-in, rare ones first."""
        # Whole numbers, so that the order of a set cannot change a sum.
        scores: dict[int, int] = {}
        for index, group, weight in (
            (self._by_term, own.sought, 4000),
            (self._by_term, own.words, 1200),
            (self._by_term, lead.names, 1000),
            (self._by_file, own.file_keys[:_MOST_FILES], 6000),
            (self._by_file, lead.file_keys[-_MOST_FILES:], 6000),
        ):
            for numbers in filter(None, map(index.get, group)):
                share = int(weight / len(numbers) ** 0.5)
                for number in numbers[-_RECENT:]:
                    scores[number] = scores.get(number, 0) + share
        start, worth = self.turn_start, self._weight
        ranked = [(score * worth[n] * (3 if n >= start else 1), n) for n, score in scores.items()]
        ranked.sort(reverse=True)
        return [number for _, number in ranked]

    def _covering(self, names: set[str], shown: set[int], ranked: list[int]) -> set[int]:
        """Return the best actions for the names that no shown action holds."""
        found: set[int] = set()
        left = names.difference(*(self._terms[number] for number in shown))
        for number in ranked:
            if not left or len(found) == _MOST_FILES:
                break
            if not left.isdisjoint(self._terms[number]):
                found.add(number)
                left -= self._terms[number]
        return found


def _pieces(code: str) -> list[str]:
    """Split identifiers into words, dropping capitals for speed: `fileExists` is `file xists`."""
    return code.encode("ascii", "replace").translate(_NO_CAPITALS).decode().split()


@lru_cache(maxsize=8192)
def _forms(word: str) -> tuple[str, ...]:
    """Return the spellings that a word of prose may have among the `_pieces` of code.

    These are looked up whole, so a Snowball stem such as "retri" would not do. They also choose an item's
    evidence: a change here needs a new revision of the `claims` source.
    """
    stem = _ENDING.sub("", word)
    return tuple({form for form in (stem, f"{stem}e", f"{stem}s", word[1:], stem[1:]) if len(form) > 3})
