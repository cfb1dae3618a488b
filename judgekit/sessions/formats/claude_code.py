"""Claude Code. Its logs are the largest, so they are decoded into types that skip what is not needed."""

from collections import deque
from collections.abc import Iterator
from itertools import chain
from pathlib import Path, PureWindowsPath

import msgspec

from judgekit.limits import LOG_BYTES
from judgekit.sessions import subagents
from judgekit.sessions.edits import GAP
from judgekit.sessions.files import records
from judgekit.sessions.formats.claude_blocks import tool_result, user_text
from judgekit.sessions.model import Session
from judgekit.sessions.node import Node
from judgekit.sessions.recorder import Recorder

_BOOKKEEPING = {
    *("system", "progress", "attachment", "summary", "file-history-snapshot", "file-history-delta", "mode"),
    *("queue-operation", "ai-title", "custom-title", "last-prompt", "permission-mode", "pr-link"),
    "bridge-session",
}
_FINAL = {None: None, "end_turn": True, "stop_sequence": True}


class _ContentBlock(msgspec.Struct, gc=False):
    type: str = ""
    text: str = ""
    thinking: str = ""
    id: str = ""
    name: str = ""
    input: object = None
    tool_use_id: str = ""
    content: object = None
    is_error: bool | None = None


class _ApiMessage(msgspec.Struct, gc=False):
    content: str | list[_ContentBlock] = ""
    model: str = ""
    stop_reason: str | None = None


class _ToolUseResult(msgspec.Struct, gc=False, rename="camel"):
    agent_id: object = None
    background_task_id: object = None
    interrupted: object = None
    return_code_interpretation: object = None
    persisted_output_path: object = None
    stdout: msgspec.Raw = msgspec.Raw(b"null")
    structured_patch: msgspec.Raw = msgspec.Raw(b"null")


class _Hunk(msgspec.Struct, gc=False):
    lines: list[str]


class _Progress(msgspec.Struct, gc=False):
    message: "_LogLine | str | None" = None


class _Attachment(msgspec.Struct, gc=False):
    type: str = ""
    prompt: object = None


class _LogLine(msgspec.Struct, gc=False, rename="camel"):
    type: str = ""
    subtype: str = ""
    uuid: str = ""
    session_id: str = ""
    timestamp: str = ""
    cwd: str = ""
    is_sidechain: bool = False
    is_meta: bool = False
    is_compact_summary: bool = False
    message: _ApiMessage | None = None
    tool_use_result: _ToolUseResult | str | list[msgspec.Raw] | None = None
    data: _Progress | None = None
    attachment: _Attachment | None = None
    origin: object = None
    plan_content: str | None = None


class _LineType(msgspec.Struct):
    type: str


_DECODER = msgspec.json.Decoder(_LogLine)
_HUNKS = msgspec.json.Decoder(list[_Hunk] | None)


def _decode(line: bytes) -> _LogLine:
    """Decode a line. An unexpected shape is damage only in a message; other lines keep just their type."""
    try:
        return _DECODER.decode(line)
    except msgspec.ValidationError:
        type = msgspec.json.decode(line, type=_LineType).type
        if type in ("user", "assistant"):
            raise
        return _LogLine(type)


def _hunk(patch: msgspec.Raw) -> str:
    """Return the diff that Claude Code made of an edit, which has the lines around it in the file."""
    try:
        return f"\n{GAP}\n".join(
            "\n".join(line for line in hunk.lines if not line.startswith("\\"))
            for hunk in _HUNKS.decode(patch) or ()
        )
    except ValueError:
        return ""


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
        self.children: dict[str, list[_LogLine]] = {}
        for child in subagents.children(path):
            damage: list[str] = []
            self.children[child.stem.removeprefix("agent-")] = list(records(child, _decode, damage))
            self.log.session.damage += (f"{child.name}, {place}" for place in damage)

    def read(self) -> Session:
        log, session = self.log, self.log.session
        # Subagents' calls are merged in by time: one that works in the background backs no earlier report.
        waiting = deque(sorted(chain(*self.children.values()), key=lambda record: record.timestamp))
        seen: set[tuple[str, str]] = set()
        own_side = None  # whether the log's own messages are a sidechain, as in a subagent's file
        for record in records(self.path, _decode, session.damage):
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
            elif record.data and isinstance(record.data.message, _LogLine):
                self._delegated(record.data.message)
            elif record.attachment and record.attachment.type == "queued_command":
                self._queued(Node(record.attachment.prompt).text, record)
            elif record.subtype == "stop_hook_summary":
                log.stopped()
            elif record.type not in _BOOKKEEPING:
                log.skip(record.type)
        for record in waiting:
            self._delegated(record)
        return log.finish()

    def _own(self, record: _LogLine, message: _ApiMessage) -> None:
        log, content = self.log, message.content
        blocks = [_ContentBlock("text", content)] if isinstance(content, str) else content
        if record.type == "user":
            log.session.name = log.session.name or record.session_id
            self._results(record, blocks)
            if texts := [block.text or "[image]" for block in blocks if block.type in ("text", "image")]:
                self._user(record, texts)
        elif message.model == "<synthetic>":
            if any(block.text.startswith("API Error") for block in blocks):
                log.cut_short()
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
                    log.call(block.id, block.name, Node(block.input))

    def _user(self, record: _LogLine, texts: list[str]) -> None:
        key = (record.uuid, record.timestamp) if record.uuid else None
        kind = Node(record.origin)["kind"].word
        if record.is_meta or record.is_compact_summary or kind not in ("", "human", "task-notification"):
            self.log.wake(key)
        else:
            user_text(self.log, texts, key)
            if record.plan_content:
                self.log.turn.plan_text = record.plan_content

    def _queued(self, text: str, record: _LogLine) -> None:
        key = (record.uuid, record.timestamp)
        if text.startswith("<"):
            user_text(self.log, [text], key)
        elif text:
            self.log.steer(text, key)

    def _delegated(self, record: _LogLine) -> None:
        if record.message and isinstance(blocks := record.message.content, list):
            for block in blocks:
                if block.type == "tool_use" and block.id not in self.log.calls:
                    self.log.call(block.id, block.name, Node(block.input), delegated=True)
            self._results(record, blocks)

    def _results(self, record: _LogLine, blocks: list[_ContentBlock]) -> None:
        log, more = self.log, record.tool_use_result
        for block in blocks:
            action = log.calls.get(block.tool_use_id)
            if block.type != "tool_result" or action is None or action.outcome != "unknown":
                continue
            text = block.content if isinstance(block.content, str) else Node(block.content).text
            tool_result(log, block.tool_use_id, text, bool(block.is_error))
            if not isinstance(more, _ToolUseResult):
                continue
            if isinstance(more.background_task_id, str):
                log.background(block.tool_use_id, more.background_task_id, "")
            elif more.interrupted:
                action.outcome = "unknown"
            elif action.kind == "command" and not block.is_error and not more.return_code_interpretation:
                action.exit_code = 0
            if action.kind == "edit" and action.tool in ("Edit", "MultiEdit"):
                action.hunk = _hunk(more.structured_patch) or action.hunk
            if action.partial and action.kind == "command":
                action.output, action.partial = self._persisted(more, text)
            if isinstance(more.agent_id, str) and more.agent_id not in log.running:
                for inner in self.children.pop(more.agent_id, ()):
                    self._delegated(inner)

    def _persisted(self, more: _ToolUseResult, preview: str) -> tuple[str, bool]:
        """Return a long output from the session's folder, or else its start, and whether it is partial."""
        name = PureWindowsPath(Node(more.persisted_output_path).word).name
        saved = self.path.with_suffix("") / "tool-results" / name
        try:
            if saved.is_file() and not saved.is_symlink() and saved.stat().st_size <= LOG_BYTES:
                return saved.read_text(encoding="utf-8", errors="replace"), False
            return Node(msgspec.json.decode(more.stdout)).text or preview, True
        except (OSError, ValueError):
            return preview, True
