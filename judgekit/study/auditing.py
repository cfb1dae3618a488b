"""The judge of an audit, and what the study around it, if any, knows of that judge."""

import tomllib
from dataclasses import dataclass, replace

from judgekit.errors import InputError
from judgekit.items import Item
from judgekit.judging.step import RULES, Step, Verdict, judges, parse_step, with_judges
from judgekit.measures.audit.findings import by_rules
from judgekit.measures.catalog import step_file
from judgekit.measures.claims import STEP
from judgekit.study.folder import StudyFolder


@dataclass(frozen=True)
class AuditJudge:
    name: str
    step: Step
    decision: str
    """The gate's decision on it in the study; `unvalidated` where there is none."""
    study: StudyFolder | None = None
    """The study that declares this judge."""
    note: str = ""

    def __call__(self, items: list[Item]) -> list[Verdict]:
        if self.name == RULES:
            return by_rules(items)
        from judgekit.judging.runner import ask

        if self.study is None:
            return ask(self.step, self.name, items)[0]
        book = self.study.codebook(self.step)
        return ask(self.step, self.name, items, codebook=book, root=self.study.root)[0]


def audit_judge(model: str | None, api_base: str | None) -> AuditJudge:
    """A study that has the model named lends its prompt and server, since those are what it checked."""
    if api_base and model in (None, RULES):
        raise InputError("--api-base is the address of a model's server. Name the model with --model.")
    name = model or RULES
    built_in = parse_step(STEP, tomllib.loads(step_file(STEP, ".toml")))
    unchecked = AuditJudge(name, with_judges(built_in, [name], api_base), "unvalidated")
    try:
        study = StudyFolder.open() if StudyFolder.find() else None
        step = study.steps.get(STEP) if study else None
        if not study or not step or name not in judges(step) or api_base not in (None, step.api_base):
            return unchecked
        if (step.labels, step.keyless) != (built_in.labels, built_in.keyless):
            return unchecked
        from judgekit.study.decisions import decide

        ruling = decide(study, step)
    except InputError as error:
        return replace(unchecked, note=f"The study here could not be read: {error}")
    sources = ", ".join(source for source in study.settings.label_sources if source != "human")
    note = f"That study also counts {sources} labels." if sources else ""
    return AuditJudge(
        name, step, ruling.decision if ruling.judge in ("", name) else "unvalidated", study, note
    )
