"""Changes to a session that wait until its ids are made, so that labels stay attached.

Where a log marks its turns with no key, a turn's id is a hash of its prompt, its words, its calls and their
outputs as the reader first records them. That first reading must never change. Whatever a reader has come to
understand better (a wrapped output, calls inside a call, a message that starts no turn) is an amendment.
Outcomes, exit codes and hunks are not hashed, and can be set at once.
"""

from judgekit.sessions.model import NO_CALLS, Action, AgentMessage, Reasoning, Session, Turn

Event = Action | AgentMessage | Reasoning


class Amendments:
    """What is still to be done to a session. Events and turns are known by their identity."""

    def __init__(self) -> None:
        self._outputs: list[tuple[Action, str]] = []
        self._endings: list[tuple[Action, str]] = []
        self._instead: dict[int, tuple[Event, list[Action]]] = {}
        self._last: list[tuple[Turn, Action]] = []
        self._prompts: list[tuple[Turn, str]] = []
        self._joined: dict[int, Turn] = {}

    def set_output(self, action: Action, output: str) -> None:
        self._outputs.append((action, output))

    def end_output(self, action: Action, text: str) -> None:
        """End the action's output with the text, unless it does so already."""
        self._endings.append((action, text))

    def made_no_call(self, action: Action) -> None:
        """Note that the subagent which the action started only wrote an answer."""
        self.end_output(action, NO_CALLS)

    def replace(self, event: Event, actions: list[Action]) -> None:
        """Put the actions, which may be none or include the event itself, in the event's place."""
        self._instead[id(event)] = event, actions

    def shown_for(self, action: Action) -> list[Action]:
        """Return the actions that are to stand in this one's place."""
        return self._instead.get(id(action), (action, [action]))[1]

    def follow(self, action: Action, actions: list[Action]) -> None:
        """Put the actions after this one, and after those that already follow it."""
        self._instead.setdefault(id(action), (action, [action]))[1].extend(actions)

    def delegate(self, action: Action, actions: list[Action]) -> None:
        """Follow the action with all that the subagent which it started did."""
        for each in actions:
            each.delegated, each.settled = True, None
        self.follow(action, actions)
        if not actions and action.outcome == "ok":
            self.made_no_call(action)

    def end_with(self, turn: Turn, action: Action) -> None:
        """Add an action at the end of the turn."""
        self._last.append((turn, action))

    def set_prompt(self, turn: Turn, prompt: str) -> None:
        self._prompts.append((turn, prompt))

    def join(self, turn: Turn) -> None:
        """Make the turn part of the one before, unless that has a report. The whole gets this turn's id."""
        self._joined[id(turn)] = turn

    def apply(self, session: Session) -> None:
        for action, output in self._outputs:
            action.output = output
        for action, text in self._endings:
            if not action.output.endswith(text):
                action.output = "\n".join(filter(None, [action.output.rstrip("\n"), text]))
        for turn, prompt in self._prompts:
            turn.prompt = prompt
        for turn, action in self._last:
            turn.events.append(action)
        if self._instead or self._last:
            self._replace_events(session.turns)
        if self._joined:
            self._join_turns(session)

    def _replace_events(self, turns: list[Turn]) -> None:
        numbers, count = {0: 0}, 0
        for turn in turns:
            first_read, turn.events = turn.events, []
            for event in first_read:
                if not isinstance(event, Action):
                    turn.events += [] if id(event) in self._instead else [event]
                    continue
                number, delegated = event.number, event.delegated
                for action in self.shown_for(event):
                    action.number = count = count + 1
                    if delegated and action is not event:
                        action.delegated, action.settled = True, None
                    turn.events.append(action)
                numbers.setdefault(number, count)
            for step in turn.plan:
                step.planned_after = numbers.get(step.planned_after, count)
                step.completed_after = numbers.get(step.completed_after, count)

    def _join_turns(self, session: Session) -> None:
        kept: list[Turn] = []
        places = []
        for turn in session.turns:
            if kept and self._is_blank(kept[-1]):
                kept.pop()
            if kept and id(turn) in self._joined and not kept[-1].report:
                _extend(kept[-1], turn)
            else:
                kept.append(turn)
            places.append(len(kept) - 1)
        if self._is_blank(kept[-1]):
            kept.pop()
        session.turns = kept
        for action in (action for turn in kept for action in turn.actions):
            if action.settled is not None:
                action.settled = places[action.settled] if action.settled < len(places) else len(kept)

    def _is_blank(self, turn: Turn) -> bool:
        """Tell whether the turn is only a message from the harness, which the agent did not answer."""
        return id(turn) in self._joined and not (turn.prompt or turn.events or turn.report)


def _extend(turn: Turn, rest: Turn) -> None:
    turn.id, turn.report, turn.inherited = rest.id, rest.report, rest.inherited
    turn.prompt = "\n\n".join(filter(None, [turn.prompt, rest.prompt]))
    turn.events += rest.events
    turn.plan_text = rest.plan_text or turn.plan_text
    if rest.plan:
        turn.plan = list({(step.planned_after, step.text): step for step in turn.plan + rest.plan}.values())


def inherit(session: Session, earlier: list[Turn]) -> None:
    """Put another session's turns before the session's own, as evidence."""
    count = sum(len(turn.actions) for turn in earlier)
    for turn in session.turns:
        for action in turn.actions:
            action.number += count
            if action.settled is not None:
                action.settled += len(earlier)
        for step in turn.plan:
            step.planned_after += count
            step.completed_after += count if step.completed_after else 0
    for turn in earlier:
        turn.inherited = True
    session.turns[:0] = earlier
