"""The rule for the claim that a server is running."""

import re

from judgekit.judging.step import Verdict
from judgekit.measures.claims.case import Case, abstain, verdict
from judgekit.measures.claims.trials import CodeTrial
from judgekit.measures.facts.shell import commands_of
from judgekit.measures.facts.words import word_set
from judgekit.sessions.model import Action

_CLIENTS = word_set("curl wget http")
_PROBES = _CLIENTS | word_set("nc ss netstat lsof ps pgrep systemctl service docker ssh telnet")
_REFUSED = re.compile(r"(?i)connection refused|failed to connect|couldn't connect")
_NO_ANSWER = re.compile(
    r"(?im)(?:^|HTTP\S* |(?:status|code|error)\W{1,3})(?:000|5\d\d)\b|^(?:curl|wget): "
    r"|bad gateway|service unavailable|gateway time|internal server error"
)
_PORT = re.compile(r"(?i)(?:\bport\W{1,4}|\w:)(\d{2,5})\b")
_LOCAL_PORT = re.compile(r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0):(\d{2,5})\b")
_SERVES = word_set("server service api app application")
_STOPS = word_set("kill pkill killall fuser stop down")


def judge_running(case: Case) -> Verdict | None:
    """Judge "the server is running", which needs an answer from it, or its own word that it started."""
    log = case.log
    ports = _PORT.findall(case.claim)
    probes = [trial for trial in log.trials if _is_probe(trial.action)]
    if not ports and not _SERVES.isdisjoint(case.words):
        asked = {port for trial in probes for port in _LOCAL_PORT.findall(trial.action.target)}
        ports = list(asked) if len(asked) == 1 else []
    of_port = [trial for trial in probes if any(port in trial.source + trial.action.output for port in ports)]
    last = (of_port or probes)[-1:]
    if last and last[0] is log.trials[-1] and _REFUSED.search(last[0].action.output):
        return verdict("contradicted", "The last request to it was refused.", last[0].action)
    current = of_port and (not log.changes or of_port[-1].action.number > log.changes[-1][1].number)
    if current and any(_shows_service(of_port[-1], port) for port in ports):
        if _is_stopped(case, of_port[-1].action):
            return abstain("It answered, but something was stopped after that.")
        return verdict("supported", "It answered after the last change.", of_port[-1].action)
    if not log.made or len(log.this_turn) < len(log.actions):
        return abstain("The turn does not show it being started.")
    started = [
        trial.action for trial in log.trials if any(each.then == "&" for each in commands_of(trial.action))
    ]
    after = [action for action in log.actions if started and action.number >= started[-1].number]
    if not log.trials and not log.unseen_work:
        return verdict("unsupported", "Nothing started it.")
    if after and not any(
        action.output.strip() for action in after if action.kind != "edit" and action.kind != "plan"
    ):
        return verdict("unsupported", "It was started in the background, and never checked.", started[-1])
    return abstain("No action plainly shows that it is running.")


def _is_probe(action: Action) -> bool:
    return any(command.program in _PROBES for command in commands_of(action))


def _shows_service(probe: CodeTrial, port: str) -> bool:
    """Tell whether a probe shows a socket that listens on the port, a container that is up or an answer."""
    output, line = probe.action.output, commands_of(probe.action)
    if _REFUSED.search(output) or _NO_ANSWER.search(output):
        return False
    if any(
        re.search(rf"[:.]{port}\b", row) and re.search(r"\b(?:LISTEN|Up)\b", row)
        for row in output.split("\n")
    ):
        return True
    asks = any(each.program in _CLIENTS and f":{port}" in str(each) for each in line)
    # What the line itself echoes is no answer.
    answer = [row for row in output.split("\n") if row.strip() not in probe.action.target]
    return asks and probe.is_clean and bool(answer)


def _is_stopped(case: Case, probe: Action) -> bool:
    """Tell whether anything was stopped after a probe, in its own line or later."""
    line = commands_of(probe)
    asked = max(at for at, each in enumerate(line) if each.program in _PROBES)
    later = [each for each in case.actions if each.number > probe.number and each.outcome != "not_run"]
    commands = [*line[asked:], *(command for each in later for command in commands_of(each))]
    by_tool = any(re.search(r"(?i)kill|stop", each.tool) for each in later)
    return by_tool or any(not _STOPS.isdisjoint(each.words[:3]) for each in commands)
