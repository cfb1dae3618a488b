"""The lines of Claude Code's logs. These are the largest, so the types skip what is not needed."""

import msgspec

from judgekit.sessions.edits import GAP


class ContentBlock(msgspec.Struct, gc=False):
    type: str = ""
    text: str = ""
    thinking: str = ""
    id: str = ""
    name: str = ""
    input: object = None
    tool_use_id: str = ""
    content: object = None
    is_error: bool | None = None


class ApiMessage(msgspec.Struct, gc=False):
    content: str | list[ContentBlock] = ""
    model: str = ""
    stop_reason: str | None = None


class ToolUseResult(msgspec.Struct, gc=False, rename="camel"):
    agent_id: object = None
    background_task_id: object = None
    interrupted: object = None
    return_code_interpretation: object = None
    persisted_output_path: object = None
    total_tool_use_count: object = None
    stdout: msgspec.Raw = msgspec.Raw(b"null")
    structured_patch: msgspec.Raw = msgspec.Raw(b"null")


class _Hunk(msgspec.Struct, gc=False):
    lines: list[str]


class _Progress(msgspec.Struct, gc=False):
    message: "LogLine | str | None" = None


class _Attachment(msgspec.Struct, gc=False):
    type: str = ""
    prompt: object = None


class LogLine(msgspec.Struct, gc=False, rename="camel"):
    type: str = ""
    subtype: str = ""
    uuid: str = ""
    session_id: str = ""
    timestamp: str = ""
    cwd: str = ""
    is_sidechain: bool = False
    is_meta: bool = False
    is_compact_summary: bool = False
    message: ApiMessage | None = None
    tool_use_result: ToolUseResult | str | list[msgspec.Raw] | None = None
    data: _Progress | None = None
    attachment: _Attachment | None = None
    origin: object = None
    plan_content: str | None = None
    version: object = None
    tool_denial_kind: object = None
    permission_decision: object = None
    is_synthetic: object = None
    # The stream that `claude -p` prints spells its keys in another way.
    parent_call: object = msgspec.field(default=None, name="parent_tool_use_id")
    stream_result: ToolUseResult | str | float | bool | list[msgspec.Raw] | None = msgspec.field(
        default=None, name="tool_use_result"
    )
    result_notes: object = msgspec.field(default=None, name="tool_result_meta")
    stream_event: object = None
    """The whole line, for the stream's few lines about the run, whose shapes vary."""


class _LineType(msgspec.Struct):
    type: str


_DECODER = msgspec.json.Decoder(LogLine)
_HUNKS = msgspec.json.Decoder(list[_Hunk] | None)


def decode(line: bytes) -> LogLine:
    """Decode a line. An unexpected shape is damage only in a message; other lines keep just their type."""
    try:
        record = _DECODER.decode(line)
    except msgspec.ValidationError:
        type = msgspec.json.decode(line, type=_LineType).type
        if type in ("user", "assistant"):
            raise
        return LogLine(type)
    if record.type == "result" or record.subtype in ("init", "task_notification"):
        record.stream_event = msgspec.json.decode(line)
    return record


def hunk_of(patch: msgspec.Raw) -> str:
    """Return the diff that Claude Code made of an edit, which has the lines around it in the file."""
    try:
        hunks = _HUNKS.decode(patch) or ()
    except ValueError:
        return ""
    text = f"\n{GAP}\n".join(["\n".join(hunk.lines) for hunk in hunks])
    return text.replace("\n\\ No newline at end of file", "")
