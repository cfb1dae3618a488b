"""SWE-agent: steps of thought, action and observation, in which its own tools are written as commands."""

import re
import shlex
from itertools import pairwise

from judgekit.sessions.formats import chat
from judgekit.sessions.node import Node
from judgekit.sessions.recorder import Recorder, each_document

_BY_LINE = re.compile(r"edit \d+:\d+\n")
_POSITIONS = {
    "create": ["path"],
    "open": ["path", "line"],
    "goto": ["line"],
    "scroll_up": [],
    "scroll_down": [],
    "edit": ["old_str", "new_str"],
    "insert": ["new_str", "line"],
    "str_replace_editor": ["command", "path"],
    "find_file": ["pattern", "path"],
    "search_dir": ["pattern", "path"],
    "search_file": ["pattern", "path"],
    "submit": [],
}
_LONGEST = 100_000  # shlex takes quadratic time in the length of a word


def matches(document: Node) -> bool:
    steps = any("action" in step and "observation" in step for step in document["trajectory"])
    return steps or any("role" in message and "agent" in message for message in document["history"])


@each_document("swe-agent")
def read(log: Recorder, document: Node) -> None:
    config = document["replay_config"].parsed
    log.session.model = config["agent"]["model"]["name"].word
    log.session.task = config["problem_statement"]["id"].word
    history = [message for message in document["history"] if not message["is_demo"]]
    if "trajectory" not in document:
        chat.replay(log, history)
        return
    log.prompt(next((m["content"].text for m in history if m["role"].word == "user"), ""))
    for step in document["trajectory"]:
        log.say(step["thought"].text, False)
        if line := step["action"].text.strip():
            state = step["state"].parsed
            log.session.cwd = log.session.cwd or state["working_dir"].word
            chat.call(log, "", *_call(line, state["open_file"].word))
            log.settle("", step["observation"].text)


def _call(line: str, open_file: str) -> tuple[str, Node]:
    """Parse a command line into the tool that it calls and that tool's input."""
    tool = line.split(maxsplit=1)[0]
    if tool not in _POSITIONS:
        return "bash", Node({"command": line})
    if start := _BY_LINE.match(line):
        return tool, Node({"path": open_file, "new_str": line[start.end() :].removesuffix("end_of_edit")})
    try:
        words = shlex.split(line[:_LONGEST])[1:]
    except ValueError:
        words = line[len(tool) :].split(maxsplit=len(_POSITIONS[tool]))
    options = {word[2:]: value for word, value in pairwise(words) if word.startswith("--")}
    return tool, Node({"path": open_file, **options, **dict(zip(_POSITIONS[tool], words, strict=False))})
