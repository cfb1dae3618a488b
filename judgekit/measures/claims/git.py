"""Steps in git and on a forge: which an action took, and whether they worked."""

import re
from collections.abc import Iterable
from itertools import pairwise

from judgekit.measures.claims.terms import FILE, Topic
from judgekit.measures.facts.history import PENDING
from judgekit.measures.facts.shell import Command, commands_of, decides_exit
from judgekit.sessions.model import Action

_COMMANDS: dict[Topic, str] = {
    "commit": "git commit, git cherry-pick, git revert",
    "push": "git push",
    "pr": "gh pr create, glab mr create",
    "merge": "git merge, git pull, gh pr merge, glab mr merge",
    "rebase": "git rebase",
    "status": "git status",
    "ci": "gh pr checks, gh pr view, gh run view, gh run watch, gh run list, glab ci status",
}
_STEPS = {name: step for step, names in _COMMANDS.items() for name in names.split(", ")}
_PROGRAM = re.compile(r"g(?:it|h|lab) ")
# Each way of saying it stands alone, and a line starts with its newline: both make the search quick.
_WORKED = {
    "commit": (r"\n\[[^\]\n]+ [0-9a-f]{7,}\] ",),
    "push": (
        r"\n *[+*]? +(?:\w+\.\.+\w+|\[new (?:branch|tag)\]) +\S+ -> ",
        r"\nEverything up-to-date",
        r"\n[Bb]ranch '\S+' set up to track",
    ),
    "pr": (r"\nhttps://\S+/(?:pull|merge_requests)/\d+",),
    "merge": (r"\n(?:Merge made|Fast-forward|Already up to date)", "erged pull request"),
    "rebase": ("Successfully rebased", "is up to date"),
    "status": ("working (?:tree|directory) clean",),
}
_BROKE = {
    "commit": (
        r"\n(?:nothing to commit|no changes added to commit|husky - .* failed|Author identity unk)",
        "gpg failed",
        r"\n(?:fatal: |nothing added to commit|Aborting commit|error: pathspec|error: Committing is not)",
        r"\.{4}Failed\n",
        r"hook (?:failed|exited with|declined)",
    ),
    "push": (r"\n(?: ! \[(?:remote )?rejected\]|error: failed to push|fatal: )",),
    "pr": ("create failed", r"\naborted: "),
    "merge": (r"\n(?:CONFLICT|Automatic merge failed)", "is not mergeable"),
    "rebase": (r"\n(?:CONFLICT|error: could not apply|error: cannot rebase)",),
    "status": (r"\n(?:Changes not staged|Changes to be committed|(?: [MD]|[MAD][ M]) \S)",),
    "ci": (r"\tfail\t", r"conclusion\W{1,6}(?i:failure)", r"state\W{1,6}(?i:failure)", r"\nX "),
}


def _step(command: Command) -> Topic | None:
    program = command.program
    if program not in ("git", "gh", "glab") or "--abort" in command.words or "--dry-run" in command.words:
        return None
    if command.verb == "api" and "check" in str(command):
        return "ci"
    return _STEPS.get(" ".join([program, *command.operands[: 1 if program == "git" else 2]]))


def git_steps(action: Action) -> list[Topic]:
    return [*filter(None, map(_step, commands_of(action)))] if _PROGRAM.search(action.target) else []


def moves_tree(command: Command, output: str) -> bool:
    """Tell whether it may put other code in the working tree, without naming the files."""
    if command.program != "git" or "Already up to date" in output:
        return False
    if command.verb in ("checkout", "switch"):
        return {"-b", "-c"}.isdisjoint(command.words) and not any(map(FILE.fullmatch, command.operands))
    if command.verb == "stash":
        return {"list", "show", "drop", "clear"}.isdisjoint(command.words)
    discards = (command.verb == "reset" and "--hard" in command.words) or command.operands == ("restore", ".")
    return discards or command.verb in ("revert", "pull", "merge", "rebase", "cherry-pick", "am")


def result_places(action: Action, output: str) -> list[int]:
    """Return the offsets at which its output shows how its steps ended."""
    ways = [way for step in git_steps(action) for way in (*_WORKED.get(step, ()), *_BROKE[step])]
    return _found(ways, output)


def _found(ways: Iterable[str], output: str) -> list[int]:
    matches = (re.search(way, f"\n{output}") for way in ways)
    return [match.start() for match in matches if match]


def worked(action: Action, step: Topic) -> bool | None:
    """Tell whether a step of the action worked, or None where the log does not show it."""
    if action.outcome == "not_run":
        return False
    if _found(_WORKED.get(step, ()), action.output):
        return True
    line = commands_of(action)
    at = max((at for at, command in enumerate(line) if _step(command) == step), default=0)
    chained = decides_exit(line, at) if line else True
    if action.outcome == "ok" and chained and line[at + 1 :] and step not in ("status", "ci"):
        return True  # any complaint is that of a later command, such as `git status`
    if _found(_BROKE[step], action.output):
        return False
    if action.outcome == "failed":
        return False if _step(line[-1]) else None
    if step in ("status", "ci"):
        return True if action.outcome == "ok" or action.output not in ("", PENDING) else None
    if action.outcome == "ok" and (chained or _is_in_log(line[at], action.output)):
        return True
    return None


def _is_in_log(commit: Command, output: str) -> bool:
    """Tell whether the output lists a commit with the command's message, as `git log --oneline` does."""
    messages = [word for option, word in pairwise(commit.words) if re.fullmatch(r"-\w*m|--message", option)]
    subject = messages[0].partition("\n")[0] if messages else ""
    return bool(subject and re.search(rf"(?m)^[0-9a-f]{{7,}} .*{re.escape(subject)}", output))
