"""Where Claude Code, Codex, Gemini CLI and Pi keep the logs of work in a folder."""

import json
import os
import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from judgekit.sessions import files

_CLAUDE_NAME = 200  # Claude Code cuts a folder's name here, and adds a hash


def logs_of(project: Path) -> Iterator[Path]:
    """Yield the files that may be logs of work in this folder."""
    name = str(project)
    cwd = re.compile(rb'"cwd": ?' + re.escape(json.dumps(name, ensure_ascii=False).encode(errors="replace")))

    projects = _home("CLAUDE_CONFIG_DIR", ".claude") / "projects"
    dashed = re.sub(r"[^A-Za-z0-9]", "-", name)
    if len(dashed) <= _CLAUDE_NAME:
        yield from (projects / dashed).glob("*.jsonl")
    else:
        alike = projects.glob(f"{dashed[:_CLAUDE_NAME]}*/*.jsonl")
        yield from (log for log in alike if cwd.search(files.start(log, 1 << 20)))

    escaped = re.sub(r"[/\\:]", "-", name.lstrip("/\\"))
    yield from (_home("PI_CODING_AGENT_DIR", ".pi/agent") / "sessions" / f"--{escaped}--").glob("*.jsonl")

    digest = sha256(os.fsencode(name)).hexdigest()
    for log in (_home("GEMINI_CLI_HOME", "") / ".gemini" / "tmp").glob("*/chats/session-*.json*"):
        if digest.encode() in files.start(log, 500):
            yield log

    for log in (_home("CODEX_HOME", ".codex") / "sessions").rglob("*.jsonl*"):
        if cwd.search(files.start(log, 2000)):
            yield log


def _home(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)
