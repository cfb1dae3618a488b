"""The files that a short script in Python, JavaScript or Ruby writes, as far as its text names them."""

import re
from functools import lru_cache

_ARGUMENT = r"(?:Path\()?(r?['\"][^'\"\n]{1,200}+['\"]|\w{1,80}+)\)?"
_WRITING = r"(?:mode ?= ?)?['\"](?:[wax]|r\+)"
_WRITES = re.compile(
    rf"open\({_ARGUMENT}, *{_WRITING}"
    rf"|(?:writeFile(?:Sync)?|appendFile(?:Sync)?|File\.write)\({_ARGUMENT}"
    rf"|(?:input|FileInput)\({_ARGUMENT}, *inplace"
    rf"|(?<!\w){_ARGUMENT}\.(?:write_text\(|write_bytes\(|open\({_WRITING})"
)
_PATH = re.compile(r"['\"]([\w./@*\\:-]{1,200}\.\w{1,8})['\"]")


@lru_cache(maxsize=256)
def written_by(script: str) -> tuple[str, ...]:
    """Return the paths, or the patterns for them, that a script opens for writing."""
    if "tempfile" in script or not any(cue in script for cue in ("write", "append", "open(", "inplace")):
        return ()
    found: list[str] = []
    for target in list(dict.fromkeys(write[write.lastindex or 0] for write in _WRITES.finditer(script)))[:50]:
        found += _PATH.findall(target) if target[-1] in "'\"" else _values(target, script)
    return tuple(dict.fromkeys(found))


def _values(name: str, script: str, hops: int = 2) -> list[str]:
    """Return the paths that a variable is set to or loops over, also by way of another variable."""
    found: list[str] = []
    setting = rf"(?<![\w.]){re.escape(name)}(?: ?= ?| in | of )(\[[^\]]{{0,2000}}+|[^\n;]{{0,300}}+)"
    for value in re.findall(setting, script)[:20]:
        source = re.fullmatch(r"(?:(?:pathlib\.)?Path\()?(\w+)[): {]*", value)
        found += _values(source[1], script, hops - 1) if source and hops else _PATH.findall(value)
    return found
