"""What a rater is asked, and what the labels mean, where a step leaves that unsaid.

These words are only shown. They are in no hash, so labels count whatever they are.
"""

import re
from collections.abc import Sequence

from judgekit.judging.step import PLACEHOLDER, Step
from judgekit.labeling.markdown import without_comments
from judgekit.labeling.task import title

_HEADING = 240
"""The most characters of a prompt that stand over the labels. The rest is in the instructions."""
_SENTENCE_END = re.compile(r"(?<=[^\d\s][.?!])\s+|(?<=\s\d[.?!])\s+")
_EXAMPLES = re.compile(
    r"^\W*(?:(?:here are|some|worked|few-shot) )*examples?\b", re.IGNORECASE | re.MULTILINE
)
_LEANING = re.compile(
    r"\b(?:in doubt|unsure|uncertain|default(?:s|ing)? to|by default|lenient|generous|err on|usually|rarely"
    r"|(?:most|nearly all|almost all) (?:of|\w+s) )",
    re.IGNORECASE,
)
"""Words that tell which way the judge leans."""
_FOR_A_MODEL = re.compile(
    r"^you are an? |step by step"
    r"|\b(?:reply|respond|answer|output|return)\b.{0,20}\b(?:in|as|with) .{0,12}JSON"
    r"|^(?:reply|respond|output|return) (?:with|only)\b",
    re.IGNORECASE,
)
_ASKS = re.compile(
    r"\?$|\b(?:rate|grade|score|judge|decide|determine|evaluate|assess|classify|compare|choose|list)\b",
    re.IGNORECASE,
)


def from_prompt(step: Step) -> str:
    """Return what the prompt asks, without the item's fields or anything that would hint at a verdict.

    Examples come with their verdicts, so the prompt is read only as far as those.
    """
    lines = []
    for line in _EXAMPLES.split(step.prompt)[0].split("\n"):
        sentences = [_with_names(each) for each in _SENTENCE_END.split(line.strip())]
        kept = [each for each in sentences if not (_LEANING.search(each) or _FOR_A_MODEL.search(each))]
        lines.append(" ".join(filter(None, kept)))
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
    return text if len(text.split()) > 1 else ""


def _with_names(sentence: str) -> str:
    """Put each field's name in its place. Drop a sentence that only introduces fields, as "Answer:" does."""
    own = re.sub(r"</?\w+>|[\w ]{0,30}:\s*(?=\{\{|$)", "", sentence)
    if len(re.findall(r"\w+", PLACEHOLDER.sub("", own))) < (1 if "?" in own or "{{" not in own else 3):
        return ""
    return PLACEHOLDER.sub(lambda found: f"[{title(found[1])}]", sentence)


def question(step: Step) -> str:
    """Return the step's question, or else its prompt's, or else one made of its name and labels."""
    if step.rubric and step.question == step.criterion and len(step.criterion.split()) <= 3:
        return _made_up(step)  # the criterion has only a name
    if step.question:
        return step.question
    # The prompt of generated text asks for the pieces, and the rater is to check them.
    return ("" if step.answer_type.in_pieces else _heading(from_prompt(step))) or _made_up(step)


def _heading(prompt: str) -> str:
    """Shorten a prompt to the sentences that ask something."""
    if len(prompt) <= _HEADING and prompt.count("\n") < 2:
        return " ".join(prompt.split())
    sentences = [each for line in prompt.split("\n") for each in _SENTENCE_END.split(line) if each]
    first, *later = [each for each in sentences if _ASKS.search(each)] or sentences
    if later and len(first) + len(later[0]) < _HEADING:
        return f"{first} {later[0]}"
    return first


def _made_up(step: Step) -> str:
    *others, last = step.answer_type.choices or [""]
    return step.answer_type.QUESTION.format(
        name=title(step.criterion or step.name).replace("-", " "),
        field=title(step.claim or (step.show or ["item"])[-1]),
        labels=f"{', '.join(others)} or {last}",
        sides=" or ".join(map(title, step.pair)),
    )


def meanings(step: Step) -> dict[str, str]:
    """Return a line for each label that has one: the step's own, a pair's sides, or a scale's ends."""
    sides = {label: title(side) for label, side in zip(step.labels, step.pair, strict=False) if label != side}
    return sides | _ends(step) | step.meanings


def instructions(steps: Sequence[Step], codebook: str) -> str:
    """Return, in Markdown, all that the raters of a screen are told: its codebook, or else its questions."""
    told = without_comments(codebook)
    first = steps[0]
    # Without a question of its own, or where that only names a criterion, the prompt says what is meant.
    is_unsaid = (
        any(step.question in ("", step.criterion) for step in steps) and not first.answer_type.in_pieces
    )
    asked = from_prompt(first) if is_unsaid else ""
    parts = [told] if told else [_summary(step) for step in steps]
    if asked and " ".join(asked.split()) != question(first):
        parts.append("## The task\n\n" + asked.replace("\n", "  \n"))
    return "\n\n".join(parts)


def has_more_to_tell(steps: Sequence[Step], codebook: str) -> bool:
    """Tell whether the instructions go beyond the questions and meanings, which every screen shows."""
    return instructions(steps, codebook) != "\n\n".join(map(_summary, steps))


def _summary(step: Step) -> str:
    lines = [f"- **{label}**: {meaning}" for label, meaning in meanings(step).items()]
    return "\n".join([f"# {question(step)}", "", *lines])


def _ends(step: Step) -> dict[str, str]:
    """Say which end of a scale is which: in the question's or the prompt's words, if they have any."""
    grades = [label for label in step.labels if label not in step.exclude]
    if not (step.answer_type.ordered and grades):
        return {}
    ranks = list(step.answer_type.classes)
    if ranks.index(step.answer_type.merged(grades[0])) > ranks.index(step.answer_type.merged(grades[-1])):
        grades.reverse()
    low, high = grades[0], grades[-1]
    if step.meanings.keys() & {low, high}:
        return {}
    # A rubric's prompt speaks of all its criteria, so its grades may be another's.
    texts = [step.question] if step.rubric else [step.question, from_prompt(step)]
    for text in texts:
        said = {grade: words for grade in grades if (words := _said_of(grade, text))}
        if said.keys() & {low, high}:
            return said
    return {low: "lowest", high: "highest"}


def _said_of(grade: str, text: str) -> str:
    """Find a grade's meaning, as in "1 = poor", "1: poor", "1 (poor)" or "1 is poor"."""
    link = r" ?\(| ?= ?|: | [-–] | (?:is|means|being|for) "
    words = r"[^\W\d](?:(?!,? (?:and |to )?\d)[^\n;().?]){0,120}"
    found = re.search(rf"(?<![\w.-])(?<!to ){re.escape(grade)}\**(?:{link})({words})", text)
    found = found or re.search(rf"\bto {re.escape(grade)} ?\(({words})", text)
    return found[1].strip(" ,") if found else ""
