"""Making the study of a file: what the user is asked and told, and the questions that raters get."""

import shlex
from collections.abc import Sequence

from judgekit.messages import command, on_command_line, option
from judgekit.report.wording import fill
from judgekit.words import listed

ask_labels = "Which labels may a rater give, with commas between?"
assumed = '{prompt} Taken to be "{answer}"; {option} changes that.'
bad_meaning = '{--meaning} has "{given}". Write LABEL=TEXT, with one of the labels {labels:list}.'
by_field = 'Judge the {subject} by what stands under "{field}".'
cannot_tell = "the file leaves this open: {prompt} Give {option}, or run this in a terminal."
grades = "The numbers are taken as grades. If they are codes of unordered classes, give {--scale:nominal}."
grades_lacking = "The judge gave grades that are not among these. List every grade of the scale."
meets = "Does the {subject} meet this criterion? {rubric}"
no_text = (
    "no column seems to hold the text that was judged, and a rater needs it. Add it to the file, or name its "
    "columns with {--show:COLUMN}. Beside the answers there are {columns:quoted}."
)
no_verdicts = 'column "{column}" holds no verdict. Run the judge, or name another with {--judge:COLUMN}.'
not_blind = 'column "{column}" tells of verdicts or labels, which a rater must not see. Leave it out.'
other_study = "{error}\nFor a study of this file alone, name a new folder with {--study:DIR}."
rate = "How do you rate the {criterion} of the {subject}?"
scores = (
    'column "{column}" has {values:,} different scores, which is too many for a rater to choose from. Add a '
    "column that cuts them into labels, such as pass and fail, and name it with {--judge:COLUMN}."
)
sentences = (
    'column "{column}" holds sentences, not labels. Name the column of verdicts with {--judge:COLUMN}, or '
    "if these are the labels, list them with {--labels:A,B}."
)
settled = (
    "The study in {folder} was made with another {option}. Leave the option out, change the step in its "
    "judgekit.toml, or start anew in another folder with {--study:DIR}."
)


def _of(criterion: str) -> str:
    return f' for "{criterion}"' if criterion else ""


def _either(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} or {words[-1]}" if len(words) > 1 else "".join(words)


def ask_question(criterion: str, labels: Sequence[str]) -> str:
    return f"What was the judge asked{_of(criterion)}" + (
        f", to answer {_either(labels)}?" if labels else "?"
    )


def ask_grades(criterion: str) -> str:
    return f"Which grades does the scale{_of(criterion)} have, from the lowest?"


def ask_end(criterion: str, grade: str) -> str:
    return f"What does {grade} mean{_of(criterion)}?"


def by_codebook(subject: str, criterion: str) -> str:
    return f"Judge the {subject} by the rubric{_of(criterion)} in the codebook."


def which(subject: str, criterion: str, labels: Sequence[str]) -> str:
    if {*map(str.casefold, labels)} in ({"1", "0"}, {"yes", "no"}, {"true", "false"}):
        return f'Does "{criterion}" hold for the {subject}? Answer {labels[0]} if it does.'
    if criterion:
        return f"Judge the {subject} on {criterion}: {_either(labels)}?"
    if {*map(str.casefold, labels)} == {"pass", "fail"}:
        return f"Is the {subject} right and acceptable (pass), or not (fail)?"
    return f"Is the {subject} {_either([label.replace('_', ' ') for label in labels])}?"


def which_side(sides: Sequence[str]) -> str:
    return f"Which is better, {_either(sides)}?"


def shown(shown: Sequence[str], left: Sequence[str]) -> str:
    others = f", and not {listed(left)}" if left else ""
    return fill("Raters see {shown:list}{others}; {--show} changes that.", shown=shown, others=others)


def start(file: str) -> str:
    draw = f"`{command('sample', on='judgekit')}` chooses rows to label in the table itself."
    if not (file and on_command_line()):
        return f"If nothing is labelled yet, {draw}"
    return (
        f"To label it blind, run `{command('label', shlex.quote(file))}`, or `studio` for a browser. "
        f"If you already have, run `{command('validate')}` in its study, by default {file}.study. {draw}"
    )


def has_labels(rows: int, column: str) -> str:
    take = option("from_column" if on_command_line() else "column", column)
    return (
        f"People have labelled {rows:,} of the file's rows. Those labels are not shown, and not counted. If "
        f"they were given blind to the verdicts, add {take}: an item that has one is then not asked."
    )
