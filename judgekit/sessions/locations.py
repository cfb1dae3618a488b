"""Where each harness keeps the logs of a project."""

import json
import os
import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from judgekit.sessions.files import start


def _home(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)


def logs_of(project: Path) -> Iterator[Path]:
    """Yield the files in which Claude Code, Pi, Gemini CLI and Codex may have logged work in this folder."""
    name = str(project)
    dashed = re.sub(r"[^A-Za-z0-9]", "-", name)
    yield from (_home("CLAUDE_CONFIG_DIR", ".claude") / "projects" / dashed).glob("*.jsonl")

    escaped = re.sub(r"[/\\:]", "-", name.lstrip("/\\"))
    yield from (_home("PI_CODING_AGENT_DIR", ".pi/agent") / "sessions" / f"--{escaped}--").glob("*.jsonl")

    digest = sha256(os.fsencode(name)).hexdigest()
    for log in (Path.home() / ".gemini" / "tmp").glob("*/chats/session-*.json*"):
        if digest.encode() in start(log, 500):
            yield log

    cwd = re.compile(rb'"cwd": ?' + re.escape(json.dumps(name, ensure_ascii=False).encode(errors="replace")))
    for log in (_home("CODEX_HOME", ".codex") / "sessions").rglob("*.jsonl"):
        if cwd.search(start(log, 2000)):
            yield log
