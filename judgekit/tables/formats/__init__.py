"""Other tools' exports, recognised by their content: one module a format.

A format is a module with `TOOL`, `matches(file)` and `read(file)`. Both take an `ExportFile`, and `read`
gives a `JudgedCase` for each output that was judged.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from types import ModuleType

import msgspec

from judgekit.errors import InputError
from judgekit.tables import grid
from judgekit.tables.formats.cases import Grade, Grader, JudgedCase, Rating
from judgekit.tables.formats.export_file import ExportFile
from judgekit.tables.formats.frame import assemble

__all__ = ["ExportFile", "Grade", "Grader", "JudgedCase", "Rating"]

# In the order in which they are tried. Ragas leaves the fewest marks, so it comes last.
_BUILT_IN = (
    "promptfoo",
    "promptfoo_csv",
    "deepeval",
    "inspect_ai",
    "pydantic_evals",
    "label_studio",
    "mlflow",
    "phoenix",
    "langfuse",
    "langsmith",
    "braintrust",
    "ragas",
)


@cache
def _formats() -> list[ModuleType]:
    from importlib.metadata import entry_points

    built_in = [import_module(f"{__name__}.{name}") for name in _BUILT_IN]
    return built_in + [entry.load() for entry in entry_points(group="judgekit.export_formats")]


def recognise(file: ExportFile | None) -> ModuleType | None:
    """Return the format of a file, or None if it is no tool's export."""
    # A table in which a wave was drawn is the user's own, wherever its columns came from.
    if file is None or file.has("jk_wave"):
        return None
    return next((each for each in _formats() if each.matches(file)), None)


def read(file: ExportFile | None) -> grid.ParsedTable | None:
    """Return an export as a table with a row for each item and system, or None for any other file."""
    with _without_garbage_collection():
        found = recognise(file)
        if file is None or found is None:
            return None
        try:
            return assemble(found.TOOL, list(found.read(file)), file)
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(
                f"the file is not as {found.TOOL} writes it ({error}). Export it again."
            ) from None
        finally:
            file.release()


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Pause the collector, which would walk millions of new objects again and again, and free none."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
