"""Claude Code: its own logs, and the stream that `claude -p --output-format stream-json` prints."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import chain
from pathlib import Path, PureWindowsPath

import msgspec

from judgekit.limits import LOG_BYTES
from judgekit.sessions import subagents
from judgekit.sessions.files import records
from judgekit.sessions.formats.claude_blocks import job_ending, open_batch, tool_result, user_text
from judgekit.sessions.formats.claude_lines import (
    ApiMessage,
    ContentBlock,
    LogLine,
    ToolUseResult,
    decode,
    hunk_of,
)
from judgekit.sessions.model import Action, Session
from judgekit.sessions.node import Node
from judgekit.sessions.recorder import Recorder
from judgekit.sessions.tools import kind_of

_BOOKKEEPING = {
    *("system", "progress", "attachment", "summary", "file-history-snapshot", "file-history-delta", "mode"),
    *("queue-operation", "ai-title", "custom-title", "last-prompt", "permission-mode", "pr-link"),
    *("bridge-session", "api-request", "api-request-blob", "api-request-route", "api-request-shape"),
    *("atis-latch", "call-started", "cost-state", "tools-used", "agent-name", "agent-setting"),
}
_QUIET = _BOOKKEEPING | {"result", "stream_event", "rate_limit_event", "tool_progress", "tool_use_summary"}
_BEFORE_EXIT_CODES = re.compile(r"[01]\.|2\.0\.")
_STOPPED = re.compile(r"timed out|killed|aborted|interrupted|terminated", re.IGNORECASE)
_FINAL = {None: None, "end_turn": True, "stop_sequence": True}


def matches(record: Node) -> bool:
    type = record["type"].word
    if type in ("user", "assistant"):
        return "content" in record["message"]
    return type in _BOOKKEEPING and any(key in record for key in ("sessionId", "leafUuid", "snapshot"))


def read(path: Path) -> Iterator[Session]:
    yield _ClaudeReader(path).read()


class _ClaudeReader:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.log = Recorder(path, "claude-code")
        self.version = ""
        self.answered: set[str] = set()
        self.children: dict[str, list[LogLine]] = {}
        for child in subagents.children(path):
            damage: list[str] = []
            self.children[child.stem.removeprefix("agent-")] = list(records(child, decode, damage))
            self.log.session.damage += (f"{child.name}, {place}" for place in damage)

    def read(self) -> Session:
        log, session = self.log, self.log.session
        # Subagents' calls are merged in by time: one that works in the background backs no earlier report.
        waiting = deque(sorted(chain(*self.children.values()), key=lambda record: record.timestamp))
        seen: set[tuple[str, str]] = set()
        own_side = None  # whether the log's own messages are a sidechain, as in a subagent's file
        for record in records(self.path, decode, session.damage):
            if record.message and record.type in ("user", "assistant"):
                key = (record.uuid, record.timestamp)
                if record.uuid and key in seen:
                    continue
                seen.add(key)
                if own_side is None:
                    own_side, session.cwd = record.is_sidechain, record.cwd
                    log.inherited = own_side and subagents.has_parent(self.path)
                while waiting and log.calls and waiting[0].timestamp < record.timestamp:
                    self._delegated(waiting.popleft())
                if record.is_sidechain and not own_side:
                    self._delegated(record)
                else:
                    own_side = record.is_sidechain
                    self._own(record, record.message)
            elif record.data and isinstance(record.data.message, LogLine):
                self._delegated(record.data.message)
            elif record.attachment and record.attachment.type == "queued_command":
                self._queued(Node(record.attachment.prompt).text, record)
            elif record.subtype == "stop_hook_summary":
                log.stopped()
            elif record.stream_event:
                self._stream_event(Node(record.stream_event))
            elif record.type not in _QUIET:
                log.skip(record.type)
        for record in waiting:
            self._delegated(record)
        return log.finish()

    def _own(self, record: LogLine, message: ApiMessage) -> None:
        log, content = self.log, message.content
        blocks = [ContentBlock("text", content)] if isinstance(content, str) else content
        if record.type == "user":
            log.session.name = log.session.name or record.session_id
            self._results(record, blocks)
            if texts := [block.text or "[image]" for block in blocks if block.type in ("text", "image")]:
                self._user(record, texts)
        elif message.model == "<synthetic>":
            if any(block.text.startswith("API Error") for block in blocks):
                log.cut_short()
        elif record.parent_call:
            for block in blocks:
                log.overhear(block.text or block.thinking)
                if block.type == "tool_use" and block.id not in log.calls:
                    given = Node(block.input)
                    open_batch(log, log.subagent_call(block.id, block.name, given), given)
        else:
            # A resumed or forked session starts with a copy of another's records, under the other's name.
            log.session.name = record.session_id
            log.models[message.model] += 1
            for block in blocks:
                if block.type == "text":
                    log.say(block.text, _FINAL.get(message.stop_reason, False))
                elif block.type == "thinking":
                    log.think(block.thinking)
                elif block.type == "tool_use" and block.id not in log.calls:
                    self._call(block)

    def _call(self, block: ContentBlock, delegated: bool = False) -> None:
        given = Node(block.input)
        open_batch(self.log, self.log.call(block.id, block.name, given, delegated=delegated), given)

    def _stream_event(self, event: Node) -> None:
        """Record what the stream says of the version, of refused calls, or of a background job's end."""
        log = self.log
        self.version = event["claude_code_version"].word or self.version
        for denial in event["permission_denials"]:
            if action := log.calls.get(denial["tool_use_id"].word):
                action.outcome = "not_run"
        action = log.calls.get(event["tool_use_id"].word)
        # A call that is still waited for is notified too, and then gets a result of its own.
        if action and action.outcome == "unknown" and event["tool_use_id"].word in self.answered:
            _, action.outcome, action.exit_code, _ = job_ending(event["status"].word, event["summary"].text)
            action.settled = log.now
            if action.kind == "subagent":
                log.amendments.end_output(action, event["summary"].text)
            if event["usage"]["tool_uses"].number == 0:
                log.amendments.made_no_call(action)

    def _user(self, record: LogLine, texts: list[str]) -> None:
        key = (record.uuid, record.timestamp) if record.uuid else None
        kind = Node(record.origin)["kind"].word
        if record.is_meta or record.is_compact_summary or kind not in ("", "human", "task-notification"):
            self.log.wake(key)
        else:
            user_text(self.log, texts, key, injected=bool(record.parent_call or record.is_synthetic))
            if record.plan_content:
                self.log.turn.plan_text = record.plan_content

    def _queued(self, text: str, record: LogLine) -> None:
        key = (record.uuid, record.timestamp)
        if text.startswith("<"):
            user_text(self.log, [text], key)
        elif text:
            self.log.steer(text, key)

    def _delegated(self, record: LogLine) -> None:
        if record.message and isinstance(blocks := record.message.content, list):
            for block in blocks:
                if block.type == "tool_use" and block.id not in self.log.calls:
                    self._call(block, delegated=True)
            self._results(record, blocks)

    def _results(self, record: LogLine, blocks: list[ContentBlock]) -> None:
        log = self.log
        for block in blocks:
            id = block.tool_use_id
            action = log.calls.get(id)
            if block.type != "tool_result" or action is None or action.outcome != "unknown":
                continue
            tool_result(log, id, Node(block.content), bool(block.is_error))
            self.answered.add(id)
            if block.is_error and action.exit_code is None and self._never_ran(record, action):
                action.outcome = "not_run"
            if isinstance(more := record.tool_use_result or record.stream_result, ToolUseResult):
                self._refine(action, more)
            if isinstance(more := record.tool_use_result, ToolUseResult):
                self._follow(id, action, more)

    def _never_ran(self, record: LogLine, action: Action) -> bool:
        """Tell whether an error that has no exit code was a refusal, whatever its words."""
        decision = Node(record.permission_decision)["decision"].word
        noted = any(note["non_execution_kind"] for note in Node(record.result_notes))
        if noted or record.tool_denial_kind or decision == "reject":
            return True
        # From 2.1 on, the error of a command that ran to its end starts with the exit code.
        version = Node(record.version).word or self.version
        if not version or _BEFORE_EXIT_CODES.match(version) or decision == "accept":
            return False
        return kind_of(action.tool) == "command" and not _STOPPED.search(action.output[:200])

    def _refine(self, action: Action, more: ToolUseResult) -> None:
        """Add what the structured copy of a result says of the outcome and the edit."""
        if more.interrupted or more.background_task_id:
            action.outcome = "unknown"
        elif action.kind == "command" and action.outcome == "ok" and not more.return_code_interpretation:
            action.exit_code = 0
        if action.tool in ("Edit", "MultiEdit"):
            action.hunk = hunk_of(more.structured_patch) or action.hunk
        elif more.total_tool_use_count == 0:
            self.log.amendments.made_no_call(action)

    def _follow(self, id: str, action: Action, more: ToolUseResult) -> None:
        """Follow a result to its background job, its saved output or its subagent's log."""
        if isinstance(more.background_task_id, str):
            self.log.background(id, more.background_task_id, "")
        if action.partial and action.kind == "command":
            action.output, action.partial = self._persisted(more, action.output)
        if isinstance(more.agent_id, str) and more.agent_id not in self.log.running:
            for inner in self.children.pop(more.agent_id, ()):
                self._delegated(inner)

    def _persisted(self, more: ToolUseResult, preview: str) -> tuple[str, bool]:
        """Return a long output from the session's folder, or else its start, and whether it is partial."""
        name = PureWindowsPath(Node(more.persisted_output_path).word).name
        saved = self.path.with_suffix("") / "tool-results" / name
        try:
            if saved.is_file() and not saved.is_symlink() and saved.stat().st_size <= LOG_BYTES:
                return saved.read_text(encoding="utf-8", errors="replace"), False
            return Node(msgspec.json.decode(more.stdout)).text or preview, True
        except (OSError, ValueError):
            return preview, True
