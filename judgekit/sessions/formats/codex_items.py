"""Codex's `item_completed` events, which say what a script really ran and how each command ended.

A script's text shows only what it may run: a loop, a branch or a command built from parts hides the rest.
"""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from judgekit.sessions import edits, outcomes
from judgekit.sessions.model import Action, Outcome
from judgekit.sessions.node import Node
from judgekit.sessions.recorder import Recorder
from judgekit.sessions.tools import describe, edit_action, kind_of

_OVERLAPPING = 20  # how many scripts back one may still be running
_STATUS: dict[str, Outcome] = {"completed": "ok", "failed": "failed", "declined": "not_run"}
_PATTERN = re.compile(r"^\{\s*cmd\b|\$\{[a-z]|^$")  # a variable, or a JavaScript template
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass
class _Script:
    """One tool call: a script, or a call that was made directly."""

    began: str
    written: list[Action]
    """The calls that its text shows."""
    text: str
    ended: str | None = None
    error: str = ""
    ran: list[tuple[str, Action]] = field(default_factory=list)
    """What the events show, each with the time at which it started."""
    confirmed: set[int] = field(default_factory=set)
    """The places in `written` of the calls that have an event."""


class ItemTracker:
    """Matches events with the calls that they belong to."""

    def __init__(self, log: Recorder) -> None:
        self._log = log
        self._scripts: list[_Script] = []
        self._by_id: dict[str, _Script] = {}
        self._logs_patches = False

    def began(self, id: str, time: str, actions: list[Action], text: str) -> None:
        self._by_id[id] = _Script(time, actions, text)
        self._scripts.append(self._by_id[id])

    def ended(self, id: str, time: str, output: Node) -> None:
        header = next(iter(output))["text"].text if isinstance(output.value, list) and output else output.word
        if (script := self._by_id.get(id)) and not header.startswith("Script running"):
            script.ended = time
            if header.startswith("Script failed"):
                script.error = output.text.rpartition("Script error:\n")[2]

    def completed(self, event: Node, time: str) -> None:
        """Record the end of a command or a patch."""
        item, known_start = event["item"], _iso(event["started_at_ms"].number)
        started = known_start or time
        if item["source"].word in ("user_shell", "unified_exec_interaction") or not self._scripts:
            return
        if item["type"].word == "FileChange":
            action, self._logs_patches = _patch(item), True
        else:
            action = _command(item)
        script, place = self._owner(item["id"].word, started, bool(known_start), action)
        if place is not None:
            script.confirmed.add(place)
            written = script.written[place]
            hunk = written.hunk or (action.hunk if action.hunk != written.detail else "")
            action = replace(
                written,
                output=action.output or (written.output if action.outcome == "unknown" else ""),
                outcome=action.outcome,
                exit_code=action.exit_code,
                hunk=hunk,
            )
        action.settled = None if script.ended is None and script is self._scripts[-1] else self._log.now
        script.ran.append((started, action))

    def _owner(self, id: str, started: str, exact: bool, action: Action) -> tuple[_Script, int | None]:
        """Return the script that ran the action, and the call's place in its text if it is written out."""
        if (direct := self._by_id.get(id)) and not direct.confirmed and "tools." not in direct.text:
            return direct, 0
        last = max(1, bisect_right(self._scripts, started, key=lambda script: script.began))
        recent = self._scripts[max(0, last - _OVERLAPPING) : last][::-1]
        running = [script for script in recent if script.ended is None or script.ended >= started]
        # An event with no time of its start may be the late end of a command from any recent script.
        for script in running + [script for script in recent if not exact and _left_running(script)]:
            for place, written in enumerate(script.written):
                if place not in script.confirmed and _same(written, action):
                    return script, place
        scripted = (script for script in running if script.written[0].tool != "wait")
        return next(scripted, recent[0]), None

    def amend(self) -> None:
        """Show what ran in the place of what was written."""
        for script in self._scripts:
            unconfirmed = [each for place, each in enumerate(script.written) if place not in script.confirmed]
            self._explain(script, [each for each in unconfirmed if _has_events(each)])
            if not script.ran:
                self._quote(script)
                continue
            ran = [action for _, action in sorted(script.ran, key=lambda entry: entry[0])]
            # More ran than is written out, so the calls with no event were patterns for those.
            spelled_out = len(ran) == len(script.confirmed) or script.error
            gone = [
                each
                for place, each in enumerate(script.written)
                if place in script.confirmed or (_has_events(each) and not spelled_out)
            ]
            for written in gone[1:]:
                self._log.amendments.replace(written, [])
            if gone:
                self._log.amendments.replace(gone[0], ran)
            else:
                self._log.amendments.follow(script.written[-1], ran)

    def _quote(self, script: _Script) -> None:
        """Give the script's text to a command that is only a pattern, where no event says what it ran."""
        for action in script.written:
            if script.text and action.kind == "command" and _PATTERN.search(action.target):
                shown = replace(action, detail=f"script: {script.text}")
                self._log.amendments.replace(action, [shown])

    def _explain(self, script: _Script, silent: list[Action]) -> None:
        """Settle the calls that have no event. The error of a script is that of the first such call."""
        for action in silent:
            if self._logs_patches and action.tool == "apply_patch" and len(script.written) > 1:
                action.outcome = "unknown"
        for action in silent if script.error else ():
            if action.exit_code is None and script.error.startswith(action.tool):
                action.outcome = "not_run" if "rejected" in script.error.lower() else "failed"
                return


def _left_running(script: _Script) -> bool:
    return not script.error and len(script.confirmed) < len(script.written)


def _has_events(action: Action) -> bool:
    return action.kind in ("command", "edit")


def _same(written: Action, ran: Action) -> bool:
    if kind_of(ran.tool) == "command":
        return written.target == ran.target and written.exit_code in (None, ran.exit_code)
    paths = [path.replace("\\", "/") for path in ran.target.split("\n")]
    named = [name.replace("\\", "/").rpartition("./")[2] for name in written.target.split("\n") if name]
    return written.kind == "edit" and bool(named) and all(any(p.endswith(n) for p in paths) for n in named)


def _command(item: Node) -> Action:
    action = describe("exec_command", Node({"cmd": item["command"].value}))
    output = item["aggregated_output"].text or item["stdout"].text + item["stderr"].text
    action.output, action.outcome, action.exit_code, _ = outcomes.exited(output, item["exit_code"].number)
    if item["status"].word == "declined":
        action.outcome, action.exit_code = "not_run", None
    return action


def _patch(item: Node) -> Action:
    """Read the changes to files, by way of the patch that would make them."""
    lines = []
    for path, change in item["changes"].entries():
        type = change["type"].word
        lines.append(f"*** {type.title()} File: {path}")
        if moved := change["move_path"].word:
            lines.append(f"*** Move to: {moved}")
        if type == "add":
            lines.append(edits.marked("+", change["content"].text))
        lines += ("@@" if line.startswith("@@") else line for line in change["unified_diff"].text.split("\n"))
    action = edit_action("apply_patch", edits.patched("\n".join(lines)))
    action.output = item["stdout"].text + item["stderr"].text
    action.outcome = _STATUS.get(item["status"].word, "unknown")
    return action


def _iso(milliseconds: int | None) -> str:
    """Spell a time as the log's lines do."""
    if not milliseconds or not 0 < milliseconds < 10**14:
        return ""
    time = _EPOCH + timedelta(milliseconds=milliseconds)
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")
