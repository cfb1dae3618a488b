"""Copies of a study that share their work through real git."""

import json
import subprocess

from tests.study.helpers import Project


def git(project, *args):
    """Run git in a study, whatever the user's own configuration. Return its exit status."""
    settings = ["user.name=t", "user.email=t@example.test", "commit.gpgsign=false", "core.autocrlf=false"]
    command = ["git", *(word for each in settings for word in ("-c", each)), *map(str, args)]
    return subprocess.run(command, cwd=project.root, capture_output=True, check=False).returncode


def commit(project):
    if not (project.root / ".git").exists():
        assert git(project, "init", "-b", "main") == 0
    assert git(project, "add", "-A") == 0
    assert git(project, "commit", "--allow-empty", "-m", "work") == 0


def clone(project, name):
    commit(project)
    assert git(project, "clone", ".", project.root.with_name(name)) == 0
    return Project(project.root.with_name(name))


def pull(project, other):
    """Commit both copies, and merge the other's work. Tell whether git did so without a conflict."""
    commit(project)
    commit(other)
    return git(project, "pull", "--no-rebase", "--no-edit", other.root, "main") == 0


def objects(path):
    """Read each JSON object of a file, however they are laid out."""
    text, found = path.read_text(encoding="utf-8").strip() if path.exists() else "", []
    while text:
        value, end = json.JSONDecoder().raw_decode(text)
        found.append(value)
        text = text[end:].lstrip()
    return found
