"""Building a Session from a stream of prompts, messages, calls and results."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from judgekit.items import digest
from judgekit.sessions import outcomes
from judgekit.sessions.amendments import Amendments
from judgekit.sessions.files import Reader, documents
from judgekit.sessions.model import Action, AgentMessage, Outcome, Reasoning, Session, Turn
from judgekit.sessions.node import Node
from judgekit.sessions.plans import Planner
from judgekit.sessions.tools import describe, kind_of

_ANNOUNCES = re.compile(
    r"(?:^|[.!] )(?:(?:Now,? l|L)et me (?!know)|Now I(?:'ll| will| need to) )[^.?\n]*\.?$"
)


def _announces_a_call(text: str) -> bool:
    """Guess whether a call was to follow these words, for logs that do not say why the agent stopped."""
    return text.endswith(":") or (len(text) < 300 and bool(_ANNOUNCES.search(text)))


class Recorder:
    """A session under construction. A format's reader calls its methods in the order of the log."""

    def __init__(self, path: Path, format: str, damage: list[str] | None = None) -> None:
        self.session = Session("", str(path), format, agent=format, damage=damage or [])
        self.models: Counter[str] = Counter()
        self.planner = Planner()
        self.amendments = Amendments()
        self.inherited = False
        """Whether the turns that start from here on are counted in another session."""
        self.calls: dict[str, Action] = {}
        self.aliases: dict[str, Action] = {}
        """The calls by a second id, in a format that has two."""
        self._numbered = 0
        self._ids: Counter[str] = Counter()
        self._said = 0
        """How many of the turn's last events could be its closing message."""
        self._final: bool | None = None
        self._next: tuple[str, object] | None = None
        """The prompt and key of a turn that starts only if the agent does something."""
        self._next_joins = False
        self._held: list[Action] = []
        """Subagents' calls since the agent last spoke, which must not pass as backing for those words."""
        self.running: dict[str, Action] = {}
        """The action behind each background job."""

    def prompt(self, text: str, key: object = None) -> Turn:
        """Start a turn. Its key is whatever in the log marks this turn, and every copy of it, as no other.

        With no key, the turn's id comes from all that it and the earlier turns hold, before `amendments`.
        """
        self._close()
        id = "" if key is None else digest(self.session.format, key, text)
        turn = Turn(id, text, inherited=self.inherited)
        self.session.turns.append(turn)
        self._next, self._next_joins = None, False
        self._place()
        return turn

    def notice(self, text: str, key: object = None) -> None:
        """Record a message that stands as the person's and is not. It starts a turn only after a report."""
        turn = self.prompt(text, key)
        self.amendments.set_prompt(turn, "")
        self.amendments.join(turn)

    def offer(self, text: str, key: object = None, *, joins: bool = False) -> None:
        """Note a command such as `/review`, which starts a turn only if the agent answers it.

        With `joins`, it was typed during the work, and becomes part of the running turn.
        """
        self._next, self._next_joins = (text, key), joins

    def wake(self, key: object = None) -> None:
        """Note a message from the harness. If the agent had reported, whatever it does next is a new turn."""
        if self._reported() and not self._next:
            self._next = ("", key)

    def steer(self, text: str, key: object = None) -> None:
        """Record a message from the person, which joins the running turn if the agent is still at work."""
        if self._reported() or not self.session.turns:
            self.prompt(text, key)
        else:
            self._next, self._next_joins = None, False
            self.turn.prompt += f"\n\n{text}"

    @property
    def turn(self) -> Turn:
        """The current turn. Asking for it starts the turn that `offer` or `wake` left pending."""
        if self._next or not self.session.turns:
            joins = self._next_joins
            turn = self.prompt(*self._next or ("",))
            if joins:
                self.amendments.join(turn)
        return self.session.turns[-1]

    @property
    def now(self) -> int:
        """The index of the first turn whose report can rest on a result that comes at this point."""
        return len(self.session.turns) - (0 if self._next or (self._said and self._final) else 1)

    def say(self, text: str, final: bool | None = None) -> None:
        """Record the agent's words. `final` is whether it meant to stop here, or None if that is unknown."""
        if text := text.strip():
            self.turn.events.append(AgentMessage(text))
            self._said = self._said + 1 if self._final is not False else 1
            self._final = final

    def think(self, text: str) -> None:
        if text := text.strip():
            self.turn.events.append(Reasoning(text))
            self._said = 0

    def overhear(self, text: str) -> None:
        """Record words that stand as the agent's and are not, such as a subagent's. They are not kept."""
        if text.strip():
            self.think(text)
            self.amendments.replace(self.turn.events[-1], [])

    def cut_short(self) -> None:
        """Note that the agent was interrupted, so its last words are no report unless it had finished."""
        if not self._next:
            self._final = self._final or False

    def stopped(self) -> None:
        """Note that the agent ended its turn of its own accord, so its last words are its report."""
        self._final = True

    def call(self, id: str, tool: str, given: Node, *, delegated: bool = False) -> Action:
        """Record a tool call with its input. `delegated` marks a subagent's."""
        action = describe(tool, given)
        self.add(id, action, delegated=delegated)
        if not delegated:
            self.session.tool_calls += 1
            if action.kind == "plan":
                self.planner.follow(self.turn, action.number, given)
        return action

    def subagent_call(self, id: str, tool: str, given: Node) -> Action:
        """Record a subagent's call that the log lists in order among the agent's own."""
        action = describe(tool, given)
        self.add(id, action)
        action.delegated = True
        return action

    def add(self, id: str, action: Action, *, delegated: bool = False) -> None:
        """Record an action that is not one of the session's `tool_calls`, such as a call made by a script."""
        self.calls[id], action.delegated = action, delegated
        action.settled = None
        if not delegated:
            _ = self.turn  # starts a pending turn
            self._said = 0
        self._held.append(action)
        if self.session.turns and not self._said:
            self._place()

    def adopt(self, actions: Iterable[Action]) -> None:
        """Record the actions of a subagent that has a log of its own."""
        for action in [*actions]:
            self.add(f"delegated {len(self.calls)}", action, delegated=True)

    def result(
        self, id: str, output: str, outcome: Outcome | None = None, exit_code: int | None = None
    ) -> None:
        """Record a call's result. An exit code, where there is one, overrides `outcome`.

        With neither, a command's outcome is unknown, and any other call's is `ok`.
        """
        if action := self.calls.get(id):
            if exit_code is not None:
                outcome = "failed" if exit_code else "ok"
            action.output, action.exit_code = output, exit_code
            action.outcome = outcome or ("unknown" if kind_of(action.tool) == "command" else "ok")

    def settle(self, id: str, text: str, failed: bool | None = None) -> None:
        """Record a call's result, in a format that tells the outcome and the exit code only in its text.

        `failed` is the harness's error flag, or None in a format that has none. A command's outcome then
        stays unknown unless the text has an exit code.
        """
        if action := self.calls.get(id):
            self.settle_action(action, text, failed)

    def settle_action(self, action: Action, text: str, failed: bool | None = None) -> None:
        """Do as `settle` for an action that has no id."""
        is_command = kind_of(action.tool) == "command"
        if is_command and (found := outcomes.marked(text)):
            action.output, action.outcome, action.exit_code, _ = found
            return
        action.output, action.exit_code = text, None
        action.outcome = outcomes.by_flag(action, text, failed, is_command)
        if is_command and failed is None and (found := outcomes.wrapped(text)):
            self.correct(action, found)

    def correct(self, action: Action, result: outcomes.Ending) -> None:
        """Give an action a better reading of its result, which leaves the turn's id as it is."""
        action.outcome, action.exit_code = result.outcome, result.exit_code
        self.amendments.set_output(action, result.output)

    def background(self, id: str, job: str, output: str) -> None:
        """Record that a call returned while its work goes on under the name `job`."""
        if action := self.calls.get(id):
            action.output, action.outcome = output, "unknown"
            self.running[job] = action

    def progress(
        self, job: str, output: str, outcome: Outcome = "unknown", exit_code: int | None = None
    ) -> None:
        """Record more of a background job's output, and its outcome if it has ended."""
        action, now = self.running.get(job), self.now
        if action is None or (action.outcome != "unknown" and action.settled != now):
            return
        action.output = "\n".join(filter(None, [action.output, output]))
        if exit_code is not None:
            action.exit_code, outcome = exit_code, "failed" if exit_code else "ok"
        if outcome != "unknown":
            action.outcome = outcome
        action.settled = now

    def skip(self, type: str) -> None:
        """Count a record of a type that the reader does not know."""
        self.session.skipped[type] = self.session.skipped.get(type, 0) + 1

    def finish(self) -> Session:
        self._close()
        session = self.session
        self.models.pop("", None)
        session.model = max(self.models, key=self.models.__getitem__, default=session.model)
        if session.turns:
            # Without a name, two sessions with one beginning can be told apart only by their ends.
            own = [turn for turn in session.turns if not turn.inherited] or session.turns
            session.id = digest(session.format, session.name, own[0 if session.name else -1].id)
            self.amendments.apply(session)
        return session

    def _place(self) -> None:
        """Number the held actions, and add them to the last turn."""
        for action in self._held:
            action.number = self._numbered = self._numbered + 1
            self.session.turns[-1].events.append(action)
        self._held.clear()

    def _reported(self) -> bool:
        """Tell whether the turn so far ends in a closing message."""
        if not self._said or self._final is False:
            return False
        last = self.session.turns[-1].events[-1]
        return bool(self._final) or (isinstance(last, AgentMessage) and not _announces_a_call(last.text))

    def _close(self) -> None:
        """Move the last turn's closing message to its report, and give the turn a unique id."""
        turns = self.session.turns
        if not turns:
            return
        turn = turns[-1]
        if self._reported():
            closing = turn.events[-self._said :]
            turn.report = "\n\n".join(event.text for event in closing if isinstance(event, AgentMessage))
            del turn.events[-self._said :]
        self._said, self._final = 0, None
        if not turn.id:
            calls = [(action.tool, action.target, action.detail, action.output) for action in turn.actions]
            words = [event.text for event in turn.events if not isinstance(event, Action)]
            before = turns[-2].id if turns[1:] else (self.session.format, self.session.name, [*self.calls])
            turn.id = digest(before, turn.prompt, calls, words, turn.report)
        self._ids[turn.id] += 1
        if (seen := self._ids[turn.id]) > 1:
            turn.id = digest(turn.id, seen)


def each_document(format: str) -> Callable[[Callable[[Recorder, Node], None]], Reader]:
    """Turn a function that records one JSON document into the reader of a file of one or more of them."""

    def read(record: Callable[[Recorder, Node], None], path: Path) -> Iterator[Session]:
        for document, damage in documents(path):
            log = Recorder(path, format, damage)
            record(log, document)
            yield log.finish()

    return lambda record: partial(read, record)
