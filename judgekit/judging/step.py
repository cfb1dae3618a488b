"""The Step: one measurement by a model, and the same question put to a person."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec

from judgekit import answers, strict
from judgekit.answers.base import Answer, AnswerType
from judgekit.answers.spelling import label_text
from judgekit.errors import InputError, suggest
from judgekit.items import Item, digest

if TYPE_CHECKING:
    import pandas as pd

AnswerKind = Literal["choice", "scale", "pairwise", "set", "generated"]

PLACEHOLDER = re.compile(r"\{\{ *([^{}\s\"'][^{}\n\"]*?) *\}\}")
PANEL = "panel"
RULES = "rules"
_ACCEPTANCE = ["accept", "reject"]


class Step(
    msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True, dict=True
):
    """A `[steps.NAME]` table of judgekit.toml. Built-in steps are declared with the same keys."""

    name: str = ""
    items: str = "rows"
    """The kind of item: `rows` of an ingested table, or a source that is read from agent logs."""

    answer: AnswerKind = "choice"
    """One of `labels` (choice, scale, pairwise), a list of strings (set), or pieces of text (generated)."""
    labels: list[str] = []
    """The possible answers. On a scale, from lowest to highest."""
    positive: str = ""
    """The lenient label."""
    merge: dict[str, str] = {}
    """Labels that the gate counts as another label."""
    exclude: list[str] = []
    """Labels that take an item out of the metric when a person gives them."""
    pair: list[str] = []
    """For a pairwise step, the two fields that the first two labels stand for."""
    piece: dict[str, str | list[str]] = {}
    """For generated text, each piece's fields: a description, or a list of the values allowed."""

    prompt: str = ""
    """What the model is asked. `{{ field }}` stands for a field of the item."""
    model: str | list[str] = ""
    """The judge: a LiteLLM name, `python:module:function`, `column:NAME` or `rules`. A list runs each."""
    panel: bool = False
    """Whether several models vote as one judge."""
    api_base: str = ""
    """The address of the model's server. Its key comes from the environment."""
    settings: dict[str, Any] = {}
    """Sent with every call, such as `temperature`, `max_tokens` or `reasoning_effort`."""
    window: Annotated[int, msgspec.Meta(ge=0)] = 0
    """The tokens that the model can read, where LiteLLM does not know it."""
    price: list[Annotated[float, msgspec.Meta(ge=0)]] = []
    """Dollars for a million tokens in, and for a million out, where LiteLLM does not know them."""
    keyless: str = ""
    """The `module:function` that `rules` stands for, which judges when no model is set."""
    evidence: str = ""
    """The field that holds the evidence: what is cut to fit the model, and what `stress` alters."""
    claim: str = ""
    """The field that the evidence must back, where `stress` changes a number or the tone."""
    cite: bool = False
    """Whether the positive label needs a citation of an action in the evidence."""

    question: str = ""
    """What a person is asked."""
    meanings: dict[str, str] = {}
    """A line for each label, shown beside its key."""
    codebook: str = ""
    """The path, from the study's folder, of the full instructions in Markdown."""
    show: list[str] = []
    """The fields that a person sees, from the top. By default, those of the prompt."""
    more: list[str] = []
    """Fields that a person can open, and that the judge does not get."""
    flags: dict[str, str] = {}
    """Faults of the item that a person can mark beside the label, each with its wording."""

    strata: list[str] = []
    """Columns that the sample is stratified by, beside the verdict."""
    by: list[str] = []
    """Columns whose slices are checked for bias."""

    @cached_property
    def answer_type(self) -> AnswerType:
        """How this step's answers are read, compared and combined."""
        declared = answers.FOR_STEPS[self.answer](
            self.labels, self.positive, self.exclude, self.merge, self.pair, self.piece
        )
        return declared.with_defaults()


class Verdict(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A judge's answer for one item, or the recorded reason that there is none."""

    answer: Answer | None = None
    reason: str = ""
    cites: list[str] = []
    failure: str = ""
    """Why there is no answer: abstained, refused, unreadable, uncited, timeout, too_long or error."""
    model: str = ""
    """The model that answered, as the provider names it."""
    cut: int = 0
    """Characters of the evidence that were left out to fit the model."""


def prompt_fields(step: Step) -> list[str]:
    """The item's fields that the prompt uses, in its order."""
    return [name for name in dict.fromkeys(PLACEHOLDER.findall(step.prompt)) if name != "codebook"]


def models(step: Step) -> list[str]:
    named = [step.model] if isinstance(step.model, str) else step.model
    return list(dict.fromkeys(filter(None, named))) or ([RULES] if step.keyless else [])


def judges(step: Step) -> list[str]:
    """The judges to run and validate: each model, or the one panel in which they vote."""
    return [PANEL] if step.panel and len(models(step)) > 1 else models(step)


def members(step: Step, judge: str) -> list[str]:
    return sorted(models(step)) if judge == PANEL else [judge]


def kind(judge: str) -> str:
    """`python`, `column`, `imported`, or `model` for a LiteLLM name."""
    prefix = "python" if judge == RULES else judge.partition(":")[0]
    return prefix if prefix in ("python", "column", "imported") else "model"


def pieces(item: Item, verdict: Verdict) -> list[Item]:
    """Each generated piece as an item. Its id follows its text, so a label never passes to other text."""
    made: dict[str, Item] = {}
    for piece in verdict.answer or []:
        if isinstance(piece, dict):
            key = digest(item.id, piece)
            made[key] = Item(key, item.group, item.fields | piece, item.meta)
    return list(made.values())


def cell_texts(cells: "pd.Series") -> list[str]:
    """A table's column as text, with "" for an empty cell."""
    if cells.dtype == "str":
        return cells.fillna("").tolist()
    pairs = zip(cells.tolist(), cells.isna(), strict=True)
    return ["" if empty else label_text(cell) for cell, empty in pairs]


def parse_step(name: str, table: Mapping[str, object]) -> Step:
    """Check a `[steps.NAME]` table and fill in its defaults."""
    place = f"judgekit.toml, [steps.{name}]"
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise InputError(f"{place}: a step's name names its files. Use letters, digits, - and _.")
    strict.check_keys(table, [key for key in Step.__struct_fields__ if key != "name"], place)
    texts = {key: _as_text(table[key]) for key in ("labels", "positive", "merge", "exclude") if key in table}
    step = _with_defaults(strict.convert({**table, **texts, "name": name}, Step, place, "judges"))
    for problem in (*_answer_problems(step), *_field_problems(step), *_judge_problems(step)):
        raise InputError(f"{place}: {problem}")
    return step


def with_judges(step: Step, named: list[str] | None, api_base: str | None) -> Step:
    """The step as `--model` and `--api-base` change it, checked again."""
    table = {key: value for key, value in msgspec.structs.asdict(step).items() if key != "name"}
    return parse_step(
        step.name, table | {"model": named or step.model, "api_base": api_base or step.api_base}
    )


# These would change who is asked, or what, behind the back of the record.
_RESERVED = {"model", "messages", "api_base", "base_url", "stream", "n", "drop_params", "fallbacks"}
_RESERVED |= {"additional_drop_params", "mock_response", "num_retries", "max_retries", "response_format"}
_RESERVED |= {"custom_llm_provider", "timeout"}


def _as_text(value: object) -> object:
    if isinstance(value, list):
        return [_as_text(each) for each in value]
    if isinstance(value, dict):
        return {key: _as_text(each) for key, each in value.items()}
    return label_text(value) if isinstance(value, int | float) else value


def _with_defaults(step: Step) -> Step:
    used = prompt_fields(step)
    labels, positive, piece = step.labels, step.positive, step.piece
    if step.answer == "pairwise":
        labels = labels or [*step.pair, "tie"]
    if step.answer == "generated":
        labels, positive = labels or [*_ACCEPTANCE], positive or _ACCEPTANCE[0]
        piece = piece or {"piece": "the text"}
    evidence = step.evidence or ("evidence" if "evidence" in used else "")
    others = [name for name in used if name != evidence]
    claim = "claim" if "claim" in others else others[0] if len(others) == 1 else ""
    return msgspec.structs.replace(
        step,
        labels=labels,
        positive=positive,
        piece=piece,
        show=step.show or list(dict.fromkeys([*used, *step.pair, *piece])),
        evidence=evidence,
        claim=step.claim or (claim if evidence else ""),
    )


def _answer_problems(step: Step) -> Iterator[str]:
    if step.answer == "pairwise" and (len(step.pair) != 2 or step.pair[0] == step.pair[1]):
        yield 'a pairwise step compares two fields. Name them: pair = ["first", "second"].'
    if step.answer == "generated" and (step.labels, step.positive) != (_ACCEPTANCE, _ACCEPTANCE[0]):
        yield "people accept or reject each piece of generated text. Remove `labels` and `positive`."
    if step.answer != "set" and len(step.labels) < 2:
        yield 'a step needs two labels or more, such as labels = ["pass", "fail"].'
    if len({label.strip().casefold() for label in step.labels} - {""}) < len(step.labels):
        yield "a label is empty or stands twice in `labels`. Make each one different."
    merged = [*step.labels, *step.merge.values()]
    for key, named, known in (
        ("positive", filter(None, [step.positive]), merged),
        ("merge", step.merge, step.labels),
        ("exclude", step.exclude, merged),
        ("meanings", step.meanings, step.labels),
    ):
        for label in named:
            if label not in known:
                yield f'`{key}` names "{label}", which is not among the labels. {suggest(label, known)}'
    if step.cite and not (step.positive and step.evidence):
        yield "`cite` needs `positive`, the label that must cite, and `evidence`, the field that it cites."


def _field_problems(step: Step) -> Iterator[str]:
    used = prompt_fields(step)
    if step.prompt and not used:
        yield "the prompt uses no field of the item. Put one in double braces, such as {{ answer }}."
    if not step.show:
        yield "nothing says what is judged. Write a `prompt` with {{ field }} in it, or set `show`."
    for key, names in (("evidence", [step.evidence]), ("claim", [step.claim]), ("pair", step.pair)):
        for name in filter(None, names):
            if used and name not in used:
                yield f'`{key}` names "{name}", which the prompt does not use. {suggest(name, used)}'
    if "{{codebook}}" in step.prompt.replace(" ", "") and not step.codebook:
        yield 'the prompt uses {{ codebook }}, but none is set. Add codebook = "PATH.md".'


def _judge_problems(step: Step) -> Iterator[str]:
    for judge in models(step):
        target = judge.partition(":")[2]
        if judge == RULES and not step.keyless:
            yield "this step has no `rules` judge. Name a model, such as --model openai/gpt-5-mini."
        elif kind(judge) == "python" and judge != RULES and not re.fullmatch(r"\w+(\.\w+)*:\w+", target):
            yield f'"{judge}" should read python:module:function, such as python:my_judges:strict.'
        elif kind(judge) == "column" and target in (*step.show, *step.more):
            yield f'"{target}" holds verdicts, which a rater must not see. Take it out of the fields shown.'
        elif kind(judge) == "model" and not step.prompt:
            yield f"{judge} needs a `prompt`."
    if step.panel and step.answer == "generated":
        yield "a panel cannot vote on generated text. Remove `panel`."
    if len(step.price) not in (0, 2):
        yield "`price` is two numbers: dollars for a million tokens in, and for a million out."
    if step.api_base and not step.api_base.startswith(("http://", "https://")):
        yield "`api_base` must start with http:// or https://."
    if re.search(r"//[^/]*@|[?&][^=]*(key|token|secret|sig)[^=]*=", step.api_base, re.IGNORECASE):
        yield f"`api_base` holds a credential. {strict.NO_KEY}"
    for key in step.settings:
        if strict.CREDENTIAL.search(key):
            yield f"`settings.{key}` may hold a credential. {strict.NO_KEY}"
        elif key in _RESERVED:
            yield f"`settings.{key}` is judgekit's to set. Remove it."
