"""Which columns hold people's labels, judges' verdicts and scores."""

import re
from dataclasses import dataclass

import pandas as pd

from judgekit.answers import spelling
from judgekit.frames import columns
from judgekit.frames.columns import Names
from judgekit.messages import Message, command, option
from judgekit.words import listed

# The last word of a column such as "judge_reason" or "human_id", which stands beside the labels.
_ASIDE = re.compile(
    r"(?<![a-z])(notes?|comments?|reason(s|ing)?|rationale|explanation|justification|critique|feedback|raw|"
    r"output|response|text|id|name|model|version|prompt|time|timestamp|date|seconds|ms|latency|tokens|cost|"
    r"error|rater|annotator|confidence|prob|probability|score)$"
)
_SCORE = re.compile(r"(confidence|prob|probability|score)$")
_CONSENSUS = re.compile(r"human( ?(label|consensus|majority|final|gold|adjudicated))?")


@dataclass(frozen=True, slots=True)
class Roles:
    """The names of a table's columns, by what they hold."""

    humans: list[str]
    consensus: str | None  # the one of `humans` that holds the others' agreed label
    judges: list[str]
    scores: list[str]
    notes: list[Message]

    @property
    def raters(self) -> list[str]:
        return [name for name in self.humans if name != self.consensus]


def find(
    frame: pd.DataFrame, human: Names, judge: Names, need_human: bool, need_judge: bool, score: Names = None
) -> Roles:
    """Find the columns that were named, or else those called human…, judge… and score…."""
    if not need_human:
        present = {spelling.key(name) for name in frame.columns}
        human = [name for name in columns.as_list(human) if spelling.key(name) in present]
    given = {
        role: list(dict.fromkeys(columns.column(frame, name) for name in columns.as_list(names)))
        for role, names in (("human", human), ("judge", judge))
    }
    if both := [name for name in given["human"] if name in given["judge"]]:
        columns.refuse(
            frame,
            f'column "{both[0]}" is given as both {option("human")} and {option("judge")}. Name two columns.',
        )
    scores = [columns.column(frame, name) for name in columns.as_list(score)]
    taken = given["human"] + given["judge"] + scores
    found = {
        role: names or [name for name in columns.named(frame, role) if name not in taken]
        for role, names in given.items()
    }
    doubtful = [name for names in found.values() for name in names if name not in taken and is_aside(name)]
    aside = _beside_the_labels(frame, found, doubtful) if doubtful else []
    humans, judges = ([name for name in found[role] if name not in aside] for role in ("human", "judge"))
    for role, names, needed in (("human", humans, need_human), ("judge", judges, need_judge)):
        if needed and not names:
            begin = f" If nothing is labelled yet, choose rows with `{command('sample', on='judgekit')}`."
            columns.refuse(
                frame,
                f'no column\'s name starts with "{role}". Name one with {option(role, "COLUMN")}. '
                f"The columns are {listed([str(name) for name in frame.columns], 20) or 'none'}."
                + (begin if role == "human" else ""),
            )
    scores += [name for name in columns.named(frame, "score") if name not in taken]
    scores += [name for name in found["judge"] if name in aside and _SCORE.search(spelling.key(name))]
    agreed = [name for name in humans if _CONSENSUS.fullmatch(spelling.key(name))]
    consensus = agreed[0] if len(agreed) == 1 and len(humans) > 2 else None
    left = [name for name in aside if name not in scores]
    notes = [*frame.attrs.get("notes", ())]
    notes += [Message("notes.set_aside", columns=left)] if left else []
    return Roles(humans, consensus, judges, scores, notes)


def is_aside(name: str) -> bool:
    """Tell whether a column is named like those that stand beside the answers, such as `judge_reason`."""
    return bool(_ASIDE.search(spelling.key(name)))


def _beside_the_labels(frame: pd.DataFrame, found: dict[str, list[str]], doubtful: list[str]) -> list[str]:
    """Return the doubtful columns whose cells are mostly not labels. A role's only column is never one."""

    def keys(name: str) -> set[str]:
        return {spelling.key(cell) for cell in columns.factorize(frame[name].dropna().head(1000))[1]} - {""}

    plain = [name for names in found.values() for name in names if name not in doubtful]
    trusted = plain or [name for name in doubtful if spelling.key(name).endswith("score")]
    labels = set().union(*map(keys, trusted))
    aside: list[str] = []
    for names in found.values():
        odd = [n for n in names if n in doubtful and 2 * len((own := keys(n)) & labels) <= len(own)]
        if odd and len(odd) == len(names):
            odd.remove(max(odd, key=lambda name: (bool(_SCORE.search(spelling.key(name))), -len(keys(name)))))
        aside += odd
    return aside
