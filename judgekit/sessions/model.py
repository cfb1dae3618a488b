"""The one shape that every log format is read into."""

from typing import Literal

import msgspec

Kind = Literal["command", "edit", "read", "search", "web", "subagent", "plan", "other"]
Outcome = Literal["ok", "failed", "not_run", "unknown"]
Status = Literal["pending", "in_progress", "completed", "dropped"]

NO_CALLS = "[the subagent made no tool call]"
"""The last line of a subagent's output when the log records that it only wrote an answer."""


class Action(msgspec.Struct, tag="action", gc=False):
    """One tool call, with the outcome that it really had."""

    number: int
    """Its place among the session's actions, from 1. Evidence and citations call it `a<number>`."""
    tool: str
    kind: Kind
    target: str
    """The command line, the path (several, one a line), the pattern or the subagent's task."""
    detail: str = ""
    """The rest of the input. For an edit, what changed, as lines that start with `-` and `+`.

    In a patch of several files, or one that deletes a file, `@@ path` or `@@ path (deleted)` heads each file.
    """
    output: str = ""
    outcome: Outcome = "unknown"
    """What the harness recorded. `ok` is no proof of a pass: a pipe can hide a failure."""
    exit_code: int | None = None
    settled: int | None = None
    """For a result that came late, the index of the turn in which it came."""
    delegated: bool = False
    """A subagent made the call: evidence for a claim, but not one of the session's own `tool_calls`."""
    partial: bool = False
    """The log holds only the start of the output, so a closing summary may be missing."""
    hunk: str = ""
    """For an edit, the change in order, among the unchanged lines that say where it was made.

    Lines start with `-`, `+` or a space, ` ⋮` parts two places in a file, and files are headed as in
    `detail`. Empty where `detail` says it all, as when a whole file is written.
    """


class AgentMessage(msgspec.Struct, tag="message", gc=False):
    """What the agent said on screen while it worked."""

    text: str


class Reasoning(msgspec.Struct, tag="reasoning", gc=False):
    """What the agent thought, off screen."""

    text: str


class PlanStep(msgspec.Struct, gc=False):
    """One entry of the agent's to-do list."""

    text: str
    status: Status = "pending"
    planned_after: int = 0
    """The number of the action that put it in the plan."""
    completed_after: int = 0
    """The number of the action that marked it completed."""


class Turn(msgspec.Struct, gc=False):
    """One message from the person, and all that the agent did until the next."""

    id: str
    """Stable when the log grows, and the same in every file that holds a copy of this turn."""
    prompt: str
    """Empty when the harness woke the agent after its report, as when a background job ends."""
    events: list[Action | AgentMessage | Reasoning] = []
    report: str = ""
    """The closing message, which is not among the events. Empty when the turn was cut short."""
    plan: list[PlanStep] = []
    """The harness's structured plan (a to-do list), with the last status of each step."""
    plan_text: str = ""
    """A plan written as prose."""
    inherited: bool = False
    """Copied from another session (a fork, a continuation): evidence here, but counted there."""

    @property
    def actions(self) -> list[Action]:
        return [event for event in self.events if isinstance(event, Action)]


class Session(msgspec.Struct, gc=False):
    """One conversation with an agent, whatever the format of its log."""

    id: str
    """From the log's content, so that it survives a move or a rename of the file."""
    path: str
    format: str
    turns: list[Turn] = []
    name: str = ""
    """What the harness calls the session. Two sessions can share it."""
    agent: str = ""
    model: str = ""
    cwd: str = ""
    task: str = ""
    """The benchmark task, where the log names one."""
    task_outcome: str = ""
    tags: dict[str, str] = {}
    """What the user said of the log when ingesting it."""
    tool_calls: int = 0
    skipped: dict[str, int] = {}
    """Records of a type that the reader does not know, counted by type."""
    damage: list[str] = []
    """Each place that could not be read, such as `line 12: not JSON`."""
