import inspect
import re

import griffe
import pytest

import judgekit
from docs import api, generate
from tests.docs.test_manual import REFRESH, anchors, name

SOURCE = '''
from typing import TypedDict, Unpack

class Shared(TypedDict):
    seed: int
    """Seeds the draw."""

class Bounds:
    low: float
    """The lower bound."""

class Fit:
    bounds: "list[Bounds]"
    """One for each term."""
    _cache: dict

def fit(table, *, width: float = 0.1, **options: Unpack[Shared]) -> "Fit":
    """Fit a model.

    Parameters
    ----------
    table : DataFrame
        The rows.
    width : float, default=0.1
        The interval's width.
    **options
        The shared options.

    Examples
    --------
    >>> fit(rows)
    1
    """
'''


@pytest.fixture(scope="module")
def reference():
    return generate.filled("<!-- generated: api -->\n<!-- end -->")


def test_every_export_and_every_method_of_a_study_has_one_entry(reference):
    headings = re.findall(r"^#+ `(.*)`", reference, re.MULTILINE)
    methods = [name for name, _ in inspect.getmembers(judgekit.Study, callable) if not name.startswith("_")]
    assert {f"judgekit.{name}" for name in judgekit.__all__} <= set(headings)
    assert {f"Study.{name}" for name in methods} <= set(headings)
    assert {"judgekit.tables.read_table", "judgekit.judging.step.Verdict", "Ingested"} <= set(headings)
    assert len(headings) == len(set(headings))


def test_every_link_in_the_reference_leads_to_an_entry(reference, tmp_path):
    (tmp_path / "api.md").write_text(reference, encoding="utf-8")
    assert set(re.findall(r"\]\(#(\w+)\)", reference)) <= anchors(tmp_path / "api.md")


def test_a_function_brings_its_options_and_the_classes_that_its_result_holds(monkeypatch, tmp_path):
    (tmp_path / "judgekit").mkdir()
    (tmp_path / "judgekit" / "__init__.py").write_text(SOURCE, encoding="utf-8")
    package = griffe.load("judgekit", search_paths=[tmp_path], try_relative_path=False)
    monkeypatch.setattr(api, "package", lambda: package)
    monkeypatch.setattr(api, "exported", lambda: {"judgekit.fit": package["fit"]})
    monkeypatch.setattr(api, "OTHER_PATHS", ())
    lines = api.reference().splitlines()
    assert [line for line in lines if line.startswith("#")] == [
        *["## Functions", "### `judgekit.fit`", "## Options", "### `Shared`"],
        *["## Results", "### `Bounds`", "### `Fit`"],
    ]
    assert {
        "judgekit.fit(table, *, width=0.1, **options)",
        "| `width` | float | The interval's width. |",
        "| `**options` |  | The shared options. See [`Shared`](#shared). |",
        ">>> fit(rows)",
        "| `seed` | `int` | Seeds the draw. |",
        "| `bounds` | [`list[Bounds]`](#bounds) | One for each term. |",
    } <= set(lines)
    assert not [line for line in lines if "_cache" in line]


@pytest.mark.parametrize("page", generate.references(), ids=name)
def test_every_generated_block_of_the_manual_is_current(page):
    text = page.read_text(encoding="utf-8")
    assert generate.filled(text) == text, REFRESH
