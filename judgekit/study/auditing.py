"""What the study around an audit, if there is one, knows of the audit's judge."""

from judgekit.errors import InputError
from judgekit.judging import servers
from judgekit.judging.step import RULES
from judgekit.measures.audit.findings import AuditJudge, built_in_judge
from judgekit.messages import Message
from judgekit.study.folder import StudyFolder


def audit_judge(model: str | None, api_base: str | None) -> AuditJudge:
    """Return the named judge. A study that declares it lends its prompt and server, which it validated."""
    judge = built_in_judge(model, api_base)
    try:
        study = StudyFolder.open() if StudyFolder.find() else None
        step = study.steps.get(judge.step.name) if study else None
        if not study or not step or not judge.is_declared_by(step):
            return judge
        from judgekit.study.snapshot import looking_at

        with looking_at(study, counts=False) as snapshot:
            decided, codebook = snapshot.decided(step.name), study.codebook(step)
    except InputError as error:
        return AuditJudge(judge.name, judge.step, note=Message("audit.study_unreadable", error=str(error)))
    decision = decided.decision.status if decided.judge in ("", judge.name) else "unvalidated"
    sources = [source for source in study.settings.label_sources if source != "human"]
    note: str = Message("audit.other_labels", sources=sources) if sources else ""
    note = " ".join(filter(None, [note, decided.loosened])) if decided.loosened else note
    if api_base:
        step = servers.same_server(step, judge.step)
    elif step.api_base and judge.name != RULES:
        note = f"{note} {Message('audit.lent_server', host=servers.host(step))}".strip()
    return AuditJudge(judge.name, step, decision, study.root, codebook, note)
