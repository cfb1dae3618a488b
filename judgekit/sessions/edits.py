"""What an edit changed: its paths, and its lines marked `-` and `+`."""

import math
import operator
import re
import shlex
from collections import Counter
from typing import NamedTuple

_PATCH_FILE = re.compile(r"\*\*\* (Add File|Update File|Delete File|Move to): (.+)")
_CD = re.compile(r"\s*(?:cd [^\s;&|]+ *&& *)?")
_HEREDOC = re.compile(r"(?<!<)<<-? *(['\"]?)(\w+)\1")
_CAT = re.compile(r"(?:cat *>>?|tee(?: -a)? ) *([^\s;&|<>]+)")
_SED = re.compile(r"sed(?: -[Er])? -i(?:\.\w+| ''| \"\")?(?: -[Eer])? ('[^']*'|\"[^\"]*\")((?: [\w./*-]+)+)")


GAP = " ⋮"
"""The line of a hunk that parts two places in a file."""


class Edit(NamedTuple):
    paths: str
    lines: str
    hunk: str = ""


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


def in_order(old: str, new: str) -> str:
    """Return the lines of both sides as a diff, in linear time. It need not be the shortest diff."""
    before, after = old.splitlines(), new.splitlines()
    # Most of an edit is the same at both ends, and needs no search.
    head = _same_start(before, after)
    tail = _same_start(before[head:][::-1], after[head:][::-1])
    middle = _merged(before[head : len(before) - tail], after[head : len(after) - tail])
    same = [" " + line for line in before[:head] + before[len(before) - tail :]]
    return "\n".join(same[:head] + middle + same[head:])


def _same_start(before: list[str], after: list[str]) -> int:
    """Count the lines with which both sides start."""
    return [*map(operator.eq, before, after), False].index(False)


def _merged(before: list[str], after: list[str]) -> list[str]:
    lines, i, j = [], 0, 0
    if not set(before).isdisjoint(after):
        in_before, in_after = _places(before), _places(after)
        while i < len(before) and j < len(after):
            if before[i] == after[j]:
                lines.append(" " + before[i])
                i, j = i + 1, j + 1
            # Of the two lines, keep waiting for the one that the other side comes to sooner.
            elif _distance(in_after.get(before[i]), j) < _distance(in_before.get(after[j]), i):
                lines.append("+" + after[j])
                j += 1
            else:
                lines.append("-" + before[i])
                i += 1
    return lines + ["-" + line for line in before[i:]] + ["+" + line for line in after[j:]]


def _places(lines: list[str]) -> dict[str, list[int]]:
    """Return the positions of each line, from the last to the first."""
    places: dict[str, list[int]] = {}
    for place in reversed(range(len(lines))):
        places.setdefault(lines[place], []).append(place)
    return places


def _distance(places: list[int] | None, start: int) -> float:
    """Return how far the next of the places is from `start`, and drop those that are behind it."""
    while places and places[-1] < start:
        places.pop()
    return places[-1] - start if places else math.inf


def replaced(path: str, pairs: list[tuple[str, str]]) -> Edit:
    """Read an edit that puts each pair's new text in the place of its old one, which may be empty."""
    lines = "\n".join(changed(old, new) if old else marked("+", new) for old, new in pairs)
    if not any(old for old, _ in pairs):
        return Edit(path, lines)
    hunk = f"\n{GAP}\n".join(in_order(old, new) for old, new in pairs)
    return Edit(path, lines, "" if hunk == lines else hunk)


def patched(patch: str) -> Edit:
    """Read a patch in the format of `apply_patch`."""
    paths, hunk = [], []
    for line in patch.split("\n"):
        if file := _PATCH_FILE.match(line):
            paths.append(file[2].strip())
            hunk.append(f"@@ {paths[-1]}" + (" (deleted)" if file[1] == "Delete File" else ""))
        elif paths and line.startswith(("+", "-", " ")):
            hunk.append(line)
        elif paths and line.startswith("@@"):
            if not hunk[-1].startswith("@@"):
                hunk.append(GAP)
            if anchor := line[2:].strip():  # such as the `def` in which the change is made
                hunk.append(f" {anchor}")
    if len(paths) == 1 and not hunk[0].endswith(" (deleted)"):
        del hunk[0]  # a single file needs no heading
    lines = [line for line in hunk if not line.startswith(" ")]
    return Edit("\n".join(paths), "\n".join(lines), "\n".join(hunk) if hunk != lines else "")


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
