"""The audit's entry point: which logs it reads, and whether it gives findings or remedies."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from judgekit.errors import InputError
from judgekit.measures.audit.findings import Audit, AuditJudge, audit
from judgekit.measures.audit.remedies import Remedies, WantedRemedies, review
from judgekit.messages import Message, option
from judgekit.sessions.model import Session
from judgekit.sessions.read import find_logs, newest_log, read_log


def audit_logs(
    paths: Sequence[Path], judge: AuditJudge, wanted: WantedRemedies, warn: Callable[[str], None]
) -> Audit | Remedies:
    """Audit the sessions in some logs, or work out the remedies that are wanted.

    Parameters
    ----------
    paths : list of Path
        Logs, or folders of logs. If empty, the newest log of the project in the working folder.
    judge : AuditJudge
        Gives the verdicts. If it is a model, it also adds to the report and the questions.
    wanted : WantedRemedies
        The remedies to give in place of the findings.
    warn : callable
        Is told of each log that is skipped, and of each call for a remedy that gets no answer.
    """
    if wanted.categories and not wanted.form:
        form = option("form", True)
        raise InputError(f"{option('category')} names the parts that {form} looks for. Add {form}.")
    if any(wanted):
        return Remedies([review(session, wanted, judge, warn) for session in _sessions(paths, warn)])
    return Audit([audit(session, judge) for session in _sessions(paths, warn)], judge)


def _sessions(paths: Sequence[Path], warn: Callable[[str], None]) -> Iterator[Session]:
    """Read the logs one at a time. Among several, one that cannot be read is skipped."""
    logs = find_logs(paths) if paths else [newest_log(Path.cwd())]
    session = None
    for log in logs:
        try:
            for session in read_log(log):
                yield session
        except InputError as error:
            if len(logs) == 1:
                raise
            warn(Message("audit.log_skipped", error=str(error)))
    if session is None:
        named = ", ".join(map(str, paths or logs))
        raise InputError(f"No session was found in {named}. Name an agent's log.")
