"""The DataFrame of a LangSmith experiment, from `to_pandas` or `get_test_results`: a row for each run."""

from judgekit.tables.formats.cases import Grade, JudgedCase, as_text, only_value
from judgekit.tables.formats.export_file import ExportFile

TOOL = "LangSmith"
_FEEDBACK = "feedback."


def matches(file: ExportFile) -> bool:
    graded = any(name.casefold().startswith(_FEEDBACK) for name in file.names)
    return not file.is_document and graded and (file.has("example_id") or file.has("execution_time"))


def read(file: ExportFile) -> list[JudgedCase]:
    names = [name for name in file.columns if name.casefold().startswith(_FEEDBACK)]
    # The table does not say who gave a feedback, so only its name can mark it as a person's.
    for name in [name for name in names if name[len(_FEEDBACK) :].casefold().startswith("human")]:
        file.columns[name[len(_FEEDBACK) :]] = file.take(name)
        names.remove(name)
    grades = [[Grade(name[len(_FEEDBACK) :], cell) for cell in file.take(name)] for name in names]
    columns = ("inputs" if file.has("inputs") else "input", "outputs", "reference", "context")
    texts = [list(map(only_value, file.objects(name))) for name in columns]
    pairs = zip(file.take("example_id"), file.take("id"), strict=True)
    ids = [as_text(example or run) for example, run in pairs]
    file.drop(["execution_time"])
    return file.cases(ids, texts, zip(*grades, strict=True) if grades else [()] * len(file))
