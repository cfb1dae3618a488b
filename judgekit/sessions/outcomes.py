"""A call's outcome, in formats that tell it only in the text of the result."""

import re

from judgekit.sessions.model import Outcome
from judgekit.sessions.recorder import Recorder
from judgekit.sessions.tools import kind_of

_CODE = r"(-?\d{1,10})"
_LEADING = re.compile(
    rf"(?:<exception>.*?</exception>\s*)?<returncode>{_CODE}</returncode>\s*|Exit code:? {_CODE}\n"
)
_TRAILING = re.compile(
    rf"^(?:\[exit code: {_CODE}\]|\[(?:The command completed|Command finished) with exit code {_CODE}\.?\]"
    rf"|Command exited with code {_CODE})\s*\Z",
    re.MULTILINE,
)
_REFUSED = ("ERROR:", "Error:", "Your proposed edit has introduced", "Your edit was not applied")
_BY_FLAG: dict[bool | None, Outcome] = {None: "unknown", True: "failed", False: "ok"}


def settle(log: Recorder, id: str, text: str, failed: bool | None = None) -> None:
    """Record a call's result, with the outcome and the exit code that its text shows.

    `failed` is the harness's error flag, or None in a format that has none. A command's outcome then stays
    unknown unless the text has an exit code.
    """
    action = log.calls.get(id)
    if action is None:
        return
    if kind_of(action.tool) != "command":
        refused = failed or (failed is None and text.startswith(_REFUSED))
        log.result(id, text, "failed" if refused else "ok")
    elif found := _LEADING.match(text):
        _exited(log, id, text[found.end() :].removeprefix("<output>\n").removesuffix("</output>"), found)
    elif found := _TRAILING.search(text, max(0, len(text) - 100)):
        _exited(log, id, text[: found.start()], found)
    else:
        log.result(id, text, _BY_FLAG[failed])


def _exited(log: Recorder, id: str, output: str, found: re.Match[str]) -> None:
    code = int(found[found.lastindex or 0])
    # Harnesses write -1 for a command that had not ended when they stopped waiting.
    log.result(id, output, "unknown", None if code == -1 else code)
