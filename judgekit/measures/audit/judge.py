"""The judge that an audit asks, and what a study knows of it."""

from dataclasses import dataclass
from pathlib import Path

from judgekit.errors import InputError
from judgekit.items import Item
from judgekit.judging.step import RULES, Step, Verdict, judges, parse_step, with_judges
from judgekit.measures.catalog import read_toml
from judgekit.measures.claims import STEP, rules
from judgekit.messages import option


@dataclass(frozen=True)
class AuditJudge:
    name: str
    step: Step
    decision: str = "unvalidated"
    """The gate's decision on it in the study."""
    root: Path | None = None
    """The folder of the study that declares this judge, if one does."""
    codebook: str = ""
    note: str = ""

    def is_declared_by(self, step: Step) -> bool:
        """Tell whether a study's step has this judge, at the same server and with the built-in labels."""
        same_question = (step.labels, step.keyless) == (self.step.labels, self.step.keyless)
        return same_question and self.name in judges(step) and self.step.api_base in ("", step.api_base)

    def verdicts(self, items: list[Item]) -> list[Verdict]:
        if self.name == RULES:
            return [rules.judge(item.fields) for item in items]
        from judgekit.judging.judges import make_judge
        from judgekit.judging.runner import ask

        return ask(make_judge(self.step, self.name, self.codebook, self.root or Path()), items)[0]


def built_in_judge(model: str | None = None, api_base: str | None = None) -> AuditJudge:
    """Return `rules`, or the named model with the built-in prompt."""
    if api_base and model in (None, RULES):
        raise InputError(
            f"{option('api_base')} is the address of a model's server. Name the model with {option('model')}."
        )
    step = parse_step(STEP, read_toml(f"claims/{STEP}"))
    return AuditJudge(model or RULES, with_judges(step, [model or RULES], api_base))
