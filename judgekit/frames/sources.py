"""Labels that a table marks as a model's, and not as people's."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from judgekit.answers.spelling import key
from judgekit.frames import columns
from judgekit.messages import Message

_LABEL = r"(human |gold )?(label|labels|annotation|rating|gold|human|ground truth)"
_WHO = r"(rater|annotator|labell?er|reviewer|coder)"
_SOURCE = re.compile(
    rf"({_LABEL}|{_WHO}) ?(source|origin|provenance|type|kind|method|author|by)|source of label"
    r"|(labell?ed|annotated|rated) ?by"
)
_RATER = re.compile(rf"{_WHO}( ?(id|name))?")
_BY_PEOPLE = re.compile(rf"(is )?human (labell?ed|annotated)|{_LABEL} is human|is human label")
_BY_MODEL = re.compile(r"(is )?(model|llm|ai|auto|machine) (labell?ed|annotated)|is (synthetic|llm|ai) label")
_MODELS = (
    r"model|llm|auto(matic|mated)?|machine|synthetic|simulated|bot|(chat)?gpt.*"
    r"|(llm|model) ?\d+|(llm|model|ai|auto) (as (a )?)?(judge|grader|rater|annotator)|o\d-(mini|pro).*"
    r"|(claude|gemini|llama|mistral|qwen|deepseek)[ -]?(\d|opus|sonnet|haiku|pro|flash|large).*"
)
_MODEL = re.compile(
    rf"\b({_MODELS}|ai|claude|gemini|llama|openai|anthropic|o[134]|no[nt] human|"
    r"silver|pseudo|weak|generated|predict\w+)\b"
)
_PERSON = re.compile(r"(?<!non )(?<!not )\b(human|manual|person|people|expert|crowd)")


def marks_a_model(column: object, cell: object) -> bool:
    """Tell whether a cell says that its row's label is a model's, as `label_source` does with `llm`."""
    name, word = _last_part(column), key(cell)
    if _SOURCE.fullmatch(name):
        # A model's label that a person has checked is that person's.
        return bool(_MODEL.search(word)) and not _PERSON.search(word)
    if _RATER.fullmatch(name):  # Claude and Ai are also people's names
        return bool(re.fullmatch(_MODELS, word.rpartition("/")[2]))
    if _BY_PEOPLE.fullmatch(name):
        return word in ("0", "false", "no")
    return bool(_BY_MODEL.fullmatch(name)) and word in ("1", "true", "yes")


def is_by_model(row: Mapping[str, object], column: str) -> bool:
    """Tell whether a row marks its label in `column` as a model's."""
    for name, cell in row.items():
        if key(name) == key(f"{column} source"):
            return marks_a_model("label source", cell)
    return any(marks_a_model(name, row[name]) for name in marking(row))


def marking(names: Iterable[str]) -> list[str]:
    """List the columns that may say what made a row's label."""
    kinds = (_SOURCE, _RATER, _BY_PEOPLE, _BY_MODEL)
    return [name for name in names if any(kind.fullmatch(_last_part(name)) for kind in kinds)]


def _last_part(name: object) -> str:
    return key(str(name).rpartition(".")[2])


def by_people(frame: pd.DataFrame, humans: Sequence[str]) -> pd.DataFrame:
    """Empty the labels that are marked as a model's, and note them."""
    marks = marking(frame.columns.unique())
    for human in (name for name in humans if name not in marks):
        own = columns.first(frame, f"{human} source")
        for name in [own] if own else marks:
            codes, cells = columns.factorize(frame[columns.column(frame, name)])
            marked = [marks_a_model("label source" if own else name, cell) for cell in cells]
            rows = np.append(marked, False).astype(bool)[codes] & frame[human].notna().to_numpy()
            if rows.any():
                note = Message("notes.by_model", labels=int(rows.sum()), column=human, source=name)
                frame = frame.copy(deep=False)
                frame[human] = frame[human].astype(object).mask(rows)
                frame.attrs = {**frame.attrs, "notes": (*frame.attrs.get("notes", ()), note)}
    return frame
