"""A language model as a judge."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from judgekit.judging import cutting, masking, prompt
from judgekit.judging.judges.base import Ask, Judge

if TYPE_CHECKING:
    from judgekit.judging.model_calls import RunContext


class ModelJudge(Judge):
    """Any model that LiteLLM names. Its identity also starts its keys in the cache of replies."""

    is_model = True

    def problems(self) -> Iterator[str]:
        if not self.step.prompt:
            yield f"{self.name} needs a `prompt`."

    def start(self, run: "RunContext") -> Ask:
        from judgekit.judging.batch import BatchCaller
        from judgekit.judging.model_calls import ModelCaller

        caller = ModelCaller(self, run)
        return BatchCaller(caller).ask if run.options.batch else caller.ask

    def _identifying(self) -> Sequence[object]:
        step = self.step
        framing = [prompt.wording()[part] for part in ("frame", "repair")]
        sent = (step.api_base.rstrip("/"), step.settings, prompt.instructions(step), framing)
        return [self.name, sent, step.evidence, step.window, prompt.VERSION, cutting.VERSION, masking.VERSION]
