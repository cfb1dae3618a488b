"""How a call ended, as far as the text of its result tells. One harness's texts turn up in another's logs."""

import json
import re
from typing import NamedTuple

from judgekit.sessions.model import Action, Outcome
from judgekit.sessions.node import Node

_CODE = r"(-?\d{1,10})"
_LEADING = re.compile(
    rf"(?:<exception>.*?</exception>\s*)?<returncode>{_CODE}</returncode>\s*|Exit code:? {_CODE}\n"
)
_TRAILING = re.compile(
    rf"^(?:\[exit code: {_CODE}\]|\[(?:The command completed|Command finished) with exit code {_CODE}\.?\]"
    rf"|Command exited with code {_CODE})\s*\Z",
    re.MULTILINE,
)
_CODEX_HEADED = ("Chunk ID:", "Command:", "Exit code:", "Wall time", "Process ")
_CODEX_EXITED = re.compile(rf"^(?:Process exited with code|Exit code:) {_CODE}$", re.MULTILINE)
_CODEX_RUNNING = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)
_GEMINI_WRAPPER = re.compile(r"(Output too large\.[^\n]*\n)?<untrusted_context[^>\n]*>\n?")
_GEMINI_FOOTER = re.compile(
    r"(?:\nError: \(none\))?(?:\nExit Code: (\S+))?(?:\nSignal: (\S+))?(?:\nBackground PIDs: .*)?"
    r"(?:\nProcess Group PGID: .*)?\Z"
)
_GEMINI_BACKGROUND = re.compile(r"Command (?:moved to|is running in) background\W+PID: (\d+)")
_JSON_CODES = ("returncode", "exit_code", "exitCode", "return_code")
_JSON_TEXTS = ("raw_output", "output", "output_head", "output_tail", "stdout", "stderr", "exception_info")
_JSON_KEYS = {*_JSON_CODES, *_JSON_TEXTS, "metadata", "elided_chars", "warning"}

_REFUSALS = (
    "The user doesn't want to",
    "The user rejected permission",
    "The user has specified a rule",
    "Permission to use",
    "Permission for this",
    "<tool_use_error>",
    "[Request interrupted",
    "Claude requested permissions",
    "PreToolUse:",
    "Hook PreToolUse",
)
# What a harness says of a call, as against what a program says of itself, such as "Permission denied".
_REFUSING = re.compile(
    r"(?:requires?|needs?|without|awaiting) (?:\w+ ){0,2}(?:approval|confirmation)"
    r"|(?:not|n't) (?:been |be )?(?:auto-)?(?:approved|allowed automatically|executed|statically analyzed)"
    r"|before it runs|\bwas blocked\b|^blocked:|^(?:this )?(?:bash )?command contains |^contains \w+"
    r"|(?:denied|rejected|blocked|declined|forbidden) by (?:\w+ ){0,3}(?:user|policy|hook|rule|classifier)"
    r"|\buser (?:has )?(?:denied|rejected|declined)"
    r"|^(?:unknown|unsupported) (?:tool|call)|^tool \S+ not found|(?:validation failed for|validating) tool"
    r"|^params(?:/\w+)? must ",
    re.IGNORECASE,
)
_ERROR = re.compile(
    r"\s*(?:(?:ERROR|Error|error)(?::| executing | editing )|Your proposed edit has introduced"
    r"|Your edit was not applied|File has (?:not been read|been modified since)|File does not exist"
    r"|String to replace not found|Found \d+ matches of the string|No replacement was performed"
    r"|Failed to edit|Could not find the exact text|apply_patch (?:verification )?failed"
    r"|E[A-Z]{3,10}: |\w+(?:Error|Exception): |(?:Failed|Unable) to \w|Permission denied)"
)
_SUCCESS = re.compile(
    r"\s*(?:(?:ok|done|success(?:ful)?|true)\W*$|success(?:fully |[.:!] )|\[File: |--- \S.*\n\+\+\+ "
    r"|(?:wrote|written|created|updated|edited|saved|applied|replaced|inserted|appended|patched)\b(?! 0 )"
    r"|(?:the )?(?:file|edit|text|patch|changes?|content|\d+ bytes)(?: \S+)? (?:has been |was )?"
    r"(?:successfully )?(?:written|created|updated|edited|saved|applied|replaced|overwritten)\b)",
    re.IGNORECASE,
)
_DENIAL = re.compile(r"(?i)\s(?:not|no|nothing|but|failed)\s")
_HARBOR_ERROR = "[error] tool reported failure"
_UNFINISHED = re.compile(r"^\[(?:timed out|killed|stopped|aborted|interrupted)\b", re.MULTILINE)
_IN_BACKGROUND = re.compile(r"^(?:run_in_|is_)?background: true$", re.MULTILINE)


class Ending(NamedTuple):
    output: str
    outcome: Outcome = "unknown"
    exit_code: int | None = None
    job: str = ""
    """The name under which the command goes on in the background."""


def exited(output: str, code: int | None) -> Ending:
    """Return the result of a command. Harnesses write -1 for one that had not ended when they gave up."""
    if code is None or code == -1:
        return Ending(output)
    return Ending(output, "failed" if code else "ok", code)


def is_refusal(error: str) -> bool:
    """Tell whether an error with no exit code is the harness's, which did not make the call."""
    first_line = error[:300].removeprefix("Error: ").partition("\n")[0]
    return first_line.startswith(_REFUSALS) or bool(_REFUSING.search(first_line))


def by_flag(action: Action, text: str, failed: bool | None, is_command: bool) -> Outcome:
    """Return the outcome of a call that has no exit code. `failed` is None where there is no error flag."""
    if failed or text.endswith(_HARBOR_ERROR):
        return "not_run" if is_refusal(text) else "failed"
    if failed is None and text.startswith(_REFUSALS):
        return "not_run"
    if not is_command:
        return by_text(action, text) if failed is None else "ok"
    unfinished = in_background(action) or _UNFINISHED.search(text, max(0, len(text) - 200))
    return "unknown" if failed is None or unfinished else "ok"


def by_text(action: Action, text: str) -> Outcome:
    """Return the outcome of a call that is no command, where only its text tells."""
    if _ERROR.match(text):
        return "failed"
    if action.kind not in ("edit", "other"):
        return "ok"  # the text is what it read or found
    if text.lstrip().startswith("{"):
        return _by_fields(Node(text).parsed)
    if _SUCCESS.match(text):
        return "unknown" if _DENIAL.search(text[:200].partition("\n")[0].partition(". ")[0]) else "ok"
    return "not_run" if action.kind == "edit" and is_refusal(text) else "unknown"


def _by_fields(result: Node) -> Outcome:
    """Read an object that says whether its call succeeded."""
    flags = [result[key].value for key in ("success", "ok")]
    status = result["status"].word.lower()
    if any(flag is False for flag in flags) or result["error"].value or status in ("error", "failed"):
        return "failed"
    return "ok" if any(flag is True for flag in flags) or status in ("ok", "success") else "unknown"


def in_background(action: Action) -> bool:
    """Tell whether the call asked not to wait for its work."""
    return "background: true" in action.detail and bool(_IN_BACKGROUND.search(action.detail))


def marked(text: str) -> Ending | None:
    """Read a result that has its exit code in the first or the last line."""
    if found := _LEADING.match(text):
        output = text[found.end() :].removeprefix("<output>\n").removesuffix("</output>")
    elif found := _TRAILING.search(text, max(0, len(text) - 100)):
        output = text[: found.start()]
    else:
        return None
    return exited(output, int(found[found.lastindex or 0]))


def wrapped(text: str) -> Ending | None:
    """Read a result that is JSON, or has Codex's header or Gemini CLI's footer."""
    if text.startswith(_CODEX_HEADED[0]) or (text.startswith(_CODEX_HEADED[3:]) and "\nOutput:" in text):
        return codex(text)
    if _GEMINI_WRAPPER.match(text) or "\nProcess Group PGID: " in text[-50:]:
        return gemini(text)
    result = Node(text).parsed
    if not (found := from_json(result)):
        return None
    # The object may be the program's own output, so nothing in it is dropped.
    rest = {key: value.value for key, value in result.entries() if key not in _JSON_KEYS}
    return found._replace(output=f"{found.output}\n{json.dumps(rest)}") if rest else found


def from_json(result: Node) -> Ending | None:
    """Read an object that holds a command's exit code and its output."""
    codes = (part[key].number for part in (result, result["metadata"]) for key in _JSON_CODES)
    code = next((code for code in codes if code is not None), None)
    if code is None or not any(key in result for key in _JSON_TEXTS):
        return None
    texts = [result[key].text for key in _JSON_TEXTS]
    if elided := result["elided_chars"].number:
        texts.insert(_JSON_TEXTS.index("output_tail"), f"[{elided} characters elided]")
    found = exited("\n".join(filter(None, texts)), code)
    return found._replace(outcome="not_run") if is_refusal(result["exception_info"].text) else found


def codex(text: str) -> Ending | None:
    """Read the header that Codex puts before a command's output."""
    if not text.startswith(_CODEX_HEADED):
        return None
    header, _, body = text.partition("\nOutput:")
    codes, jobs = _CODEX_EXITED.findall(header), _CODEX_RUNNING.findall(header)
    result = exited(body.removeprefix("\n"), int(codes[-1]) if codes else None)
    return result._replace(job=jobs[-1]) if jobs else result


def unwrapped(text: str) -> str:
    """Return a result without the tags in which Gemini CLI marks it as untrusted."""
    if not (wrapper := _GEMINI_WRAPPER.match(text)):
        return text
    return (wrapper[1] or "") + text[wrapper.end() :].partition("</untrusted_context>")[0].removesuffix("\n")


def gemini(text: str) -> Ending:
    """Read what Gemini CLI's shell returns. It gives no exit code for 0, so `ok` needs the usual shape."""
    text = unwrapped(text)
    if job := _GEMINI_BACKGROUND.match(text):
        return Ending(text.partition("Initial output:\n")[2], job=job[1])
    footer = _GEMINI_FOOTER.search(text, max(0, len(text) - 300))
    assert footer  # all its parts are optional
    body, (code, signal) = text[: footer.start()], footer.groups()
    output = (
        body.partition("\nOutput: ")[2] if body.startswith("Command: ") else body.removeprefix("Output: ")
    )
    if code:
        return exited(output, int(code) if re.fullmatch(_CODE, code) else None)
    usual = footer[0] or (body.startswith("Output: ") and "\nExit Code: " not in body)
    return Ending(output, "ok" if usual and signal in (None, "0", "(none)") else "unknown")
