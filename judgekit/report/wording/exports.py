"""What was found in another tool's export."""

from judgekit.report.wording import fill

_QUOTED = 80  # characters of a rubric

code_checks = "Assertions of code with no `metric` are left out: {kinds:list}."
not_blind = (
    "{labels:#label} in the file may have been given with the verdict in view, on items that the rater "
    "chose. Labels of a blind sample are better evidence."
)
prefilled = "Left out: {annotations:#annotation} that began as a model's prediction or as a copy of another."
promptfoo_csv = (
    "promptfoo's CSV has one status and one reason a row, so each metric is read from its score, and a "
    "grader's error can pass for a fail. Its JSON has each assertion's own verdict."
)
repeats = 'The file has {runs:#run} of {items:#item}. The runs of one item share a value of "group".'
sent_by_api = "Scores that came through the API are taken for a judge's, not for people's: {names:quoted}."
unfinished = 'The run did not finish (its status is "{status}"), so items may be missing.'


def read(tool: str, rows: int, systems: int) -> str:
    of_systems = fill(" of {systems:#system}", systems=systems) if systems > 1 else ""
    return (
        fill("The file is read as an export of {tool}: {rows:#row}", tool=tool, rows=rows) + f"{of_systems}."
    )


def judge(column: str, criterion: str, model: str, rubric: str, rubrics: int, missing: int) -> str:
    said = f'"{column}" holds the verdicts on {criterion}' + (f" by {model}" if model else "")
    if rubric:
        line = " ".join(rubric.split())
        said += f', under the rubric "{line[:_QUOTED]}{"…" if len(line) > _QUOTED else ""}"'
    elif rubrics:
        said += fill(", under {rubrics:#rubric}", rubrics=rubrics)
    if missing:
        said += fill(
            ". On {missing:#row} the judge failed or was not asked, which is no verdict", missing=missing
        )
    return f"{said}."


def other_grader(column: str, graders: int) -> str:
    mixed = f", which mixes the {graders} graders of the study's tables" if graders > 1 else ""
    return (
        f'The model, rubric or threshold behind "{column}" has changed, so it is another judge{mixed}. '
        "What was decided of the earlier one does not hold for it."
    )
