"""What an edit changed: its paths, and its lines marked `-` and `+`."""

import re
import shlex
from collections import Counter
from typing import NamedTuple

_PATCH_FILE = re.compile(r"\*\*\* (Add File|Update File|Delete File|Move to): (.+)")
_CD = re.compile(r"\s*(?:cd [^\s;&|]+ *&& *)?")
_HEREDOC = re.compile(r"(?<!<)<<-? *(['\"]?)(\w+)\1")
_CAT = re.compile(r"(?:cat *>>?|tee(?: -a)? ) *([^\s;&|<>]+)")
_SED = re.compile(r"sed(?: -[Er])? -i(?:\.\w+| ''| \"\")?(?: -[Eer])? ('[^']*'|\"[^\"]*\")((?: [\w./*-]+)+)")


class Edit(NamedTuple):
    paths: str
    lines: str


def marked(mark: str, text: str) -> str:
    """Put the mark before each line of the text."""
    return mark + text.removesuffix("\n").replace("\n", f"\n{mark}") if text else ""


def changed(old: str, new: str) -> str:
    """Return the lines that only one side has, in linear time. If lines were only moved, return them all."""
    before, removed, added = old.splitlines(), list[str](), list[str]()
    left = Counter(before)
    for line in new.splitlines():
        if left.get(line):
            left[line] -= 1
        else:
            added.append("+" + line)
    for line in reversed(before):
        if left[line]:
            left[line] -= 1
            removed.append("-" + line)
    return "\n".join(removed[::-1] + added or filter(None, [marked("-", old), marked("+", new)]))


def patched(patch: str) -> Edit:
    """Read a patch in the format of `apply_patch`."""
    paths, lines = [], []
    for line in patch.split("\n"):
        if file := _PATCH_FILE.match(line):
            paths.append(file[2].strip())
            lines.append(f"@@ {paths[-1]}" + (" (deleted)" if file[1] == "Delete File" else ""))
        elif paths and line.startswith(("+", "-")):
            lines.append(line)
    if len(paths) == 1 and not lines[0].endswith(" (deleted)"):
        del lines[0]  # a single file needs no heading
    return Edit("\n".join(paths), "\n".join(lines))


def in_shell(command: str) -> Edit | None:
    """Return the edit if the command is only that: a here-document into a file, a patch or `sed -i`."""
    if "<<" not in command and "sed " not in command:
        return None
    head, _, body = _CD.sub("", command, count=1).strip().partition("\n")
    if heredoc := _HEREDOC.search(head):
        text, _, last = body.rpartition("\n")
        if last != heredoc[2] or f"\n{last}\n" in f"\n{body}":
            return None
        program = (head[: heredoc.start()].strip() + head[heredoc.end() :]).strip()
        if program == "apply_patch":
            return patched(text)
        file = _CAT.fullmatch(program)
        return Edit(file[1].strip("'\""), marked("+", text)) if file else None
    sed = _SED.fullmatch(head)
    script = sed[1][1:-1] if sed else ""
    if sed and not body and script.startswith("s") and len(script) > 1:
        parts = re.split(rf"(?<!\\){re.escape(script[1])}", script)
        if len(parts) == 4:
            return Edit("\n".join(sed[2].split()), f"-{parts[1]}\n+{parts[2]}")
    return None


def command_line(words: list[str]) -> str:
    """Join a command that a log holds as a list of words, without the shell that wraps it."""
    if len(words) == 2 and words[0] == "apply_patch":
        return f"apply_patch <<PATCH\n{words[1]}\nPATCH"
    return words[2] if len(words) == 3 and words[1] in ("-c", "-lc", "-Command") else shlex.join(words)
