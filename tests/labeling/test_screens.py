"""What a rater sees, without a browser."""

import html
import io
import random
import re

import openpyxl
import pytest
from rich.console import Console

from judgekit.judging.cutting import keep_ends
from judgekit.judging.evidence import ShownAction, render
from judgekit.judging.step import parse_step
from judgekit.labeling import markdown, question, terminal, terminal_text
from judgekit.labeling.studio import markup
from judgekit.labeling.studio.screen import Screen
from tests.labeling.lab import HOSTILE, STEP

ANSWER = (
    "## Steps\n\nUse **one** `cursor`.\n\n```python\nx = 1\n```\n\n| a | b |\n|---|--:|\n| 1 | 2 | surplus |"
)
GRADES = {"answer": "scale", "labels": [1, 2, 3, 4, 5], "show": ["answer"]}


def as_html(text):
    return markup.field(text, markup.escape, {}, cuts_keep_marks=False).partition("<details")[0]


def in_terminal(text, width=60):
    console = Console(file=io.StringIO(), width=width)
    console.print(terminal_text.field(text, width))
    return console.file.getvalue()


def test_markdown_is_rendered():
    shown = as_html(ANSWER)
    for part in ("<h2>Steps</h2>", "<strong>one</strong>", "<code>x = 1</code>", 'right">2</td>', "surplus"):
        assert part in shown
    assert re.search(r"│ 1 │ 2 │ surplus │", in_terminal(ANSWER))
    assert not {"*", "`", "#"} & set(in_terminal(ANSWER))


@pytest.mark.parametrize(
    "text",
    [
        "See [the guide](https://example.org/a 'a title') and ![chart](x.png).",
        "[ref]: https://example.org/a",
        "Done <!-- but not tested -->",
        "3. third\n7. seventh",
        r"Call __init__ with 2*3*4, 2**3 + 4**5 and \(x\), or &amp;.",
    ],
)
def test_what_a_commonmark_renderer_would_hide_or_change_stays(text):
    assert html.unescape(re.sub(r"<[^>]*>", "", as_html(text))) == text.replace("\n", "")


def test_no_mix_of_markup_loses_a_word_or_makes_a_tag():
    marks = ["\n", "\n\n", " ", "|", "|--|", "`", "```", "**", "*", "# ", "- ", "    ", "<img src=x>", "<!--"]
    ours = {"div", "p", "pre", "code", "strong", "em", "ul", "li", "span", "table", "tr", "th", "td", "h1"}
    rng = random.Random(0)
    for _ in range(500):
        text = "".join(rng.choice([*marks, *[f"w{at}w"] * 5]) for at in range(30))
        shown, words = as_html(text), re.findall(r"w\d+w", text)
        assert re.findall(r"w\d+w", shown) == words, text
        assert set(re.findall(r"</?([^\s>]+)", shown)) <= ours, text


def test_a_table_too_wide_for_the_terminal_keeps_every_cell():
    cells = [f"c{at}" for at in range(30)]
    assert re.findall(r"c\d+", in_terminal(f"{'|'.join(cells)}\n{'|'.join(['--'] * 30)}")) == cells


def test_a_cut_never_shows_an_added_line_as_removed():
    added = "\n".join(["+run --fast --quiet -x"] * 20)
    details = [keep_ends(added, size) for size in range(100, 160)]
    assert any("…]\n-" in detail for detail in details)
    for detail in details:
        text = render([ShownAction("a1", "edit", "Edit", "run.sh", "ok", detail)])
        assert "jk-added" in as_html(text)
        assert "jk-removed" not in as_html(text)
        assert ": -" not in in_terminal(text)
    assert "jk-removed" in as_html(render([ShownAction("a1", "edit", "Edit", "run.sh", "ok", "-old")]))


@pytest.mark.parametrize(
    ("table", "asked", "meanings"),
    [
        ({"labels": ["pass", "fail"], "show": ["answer"]}, "Judge the answer for tone: pass or fail?", {}),
        (
            {"labels": ["yes", "no"], "prompt": "Is it polite? If in doubt, say yes.\nAnswer: {{ answer }}"},
            "Is it polite?",
            {},
        ),
        (GRADES, "Grade the answer for tone.", {"1": "lowest", "5": "highest"}),
        (
            GRADES | {"prompt": "Rate it from 1 (best) to 5 (worst).\n{{ answer }}"},
            "Rate it from 1 (best) to 5 (worst).",
            {"1": "best", "5": "worst"},
        ),
        (
            {"answer": "pairwise", "pair": ["old", "new"], "show": ["old", "new"]},
            "Which is better for tone: old or new?",
            {},
        ),
    ],
)
def test_a_step_without_a_question_still_asks_one_and_grades_have_a_direction(table, asked, meanings):
    step = parse_step("tone", {"model": "column:judge"} | table)
    assert (question.question(step), question.meanings(step)) == (asked, meanings)


def test_a_codebooks_comment_is_not_shown(lab):
    study = lab(size=1)
    (study.root / "codebook.md").write_text("Be fair.\n\n<!-- Add hard\ncases. -->\n", encoding="utf-8")
    for shown in (Screen(study.queue).instructions, study.ok("label", "--rater", "ann", keys="cq").err):
        assert "Be fair." in shown
        assert "Add hard" not in shown


def test_the_terminal_says_how_much_has_scrolled_away_and_keeps_the_claim_in_view(lab):
    queue = lab(size=1, rows=[{"evidence": "\n".join(f"line {at}" for at in range(50))}]).queue
    console = Console(file=io.StringIO(), width=100, height=24, force_terminal=True, color_system=None)
    terminal.TaskPage(console, queue, queue.view(next(iter(queue.tasks)), {}), "1 of 1", "")._draw()
    lines = console.file.getvalue().split("\n")
    assert f"↑ {len(lines) - 24} more lines above" in lines[-2]
    assert "Claim number 0" in lines[-24:]


def test_the_terminal_shows_markdown_as_typed_on_request(lab):
    study = lab(size=1, rows=[{"evidence": ANSWER}])
    assert "**one**" not in study.ok("label", "--rater", "ann", keys="q").err
    assert "**one**" in study.ok("label", "--rater", "ann", keys="*q").err


def test_a_sheet_asks_its_question_marks_a_clipped_cell_and_has_a_page_to_read(lab):
    step = STEP + f'meanings = {{ yes = "{"😀" * 200}" }}\n'
    study = lab(size=1, step=step, rows=[{"claim": HOSTILE, "evidence": ANSWER + "\nmore" * 40}])
    assert "s-guide.html" in study.ok("label", "--export", "s.xlsx").err
    table = openpyxl.load_workbook(study.root / "s.xlsx").active
    assert [cell.coordinate for row in table for cell in row if cell.comment] == ["F1", "C2"]
    (rule,) = table.data_validations.dataValidation
    assert rule.prompt.startswith("Is the claim backed?")
    assert len(rule.prompt.encode("utf-16-le")) <= 2 * 255
    page = (study.root / "s-guide.html").read_text(encoding="utf-8")
    for part in ("Is the claim backed?", "Say <strong>yes</strong>", study.ids[0], "<h2>Steps</h2>"):
        assert part in page
    assert "<img" not in page
    assert "/s-guide.html" in (study.root / ".gitignore").read_text(encoding="utf-8")


def test_wide_spaces_between_sentences_do_not_make_an_answer_code():
    assert not isinstance(markdown.blocks("Look again.   Is it late?   Then go.")[0], markdown.Code)
    assert isinstance(markdown.blocks("name    size\ncart    12")[0], markdown.Code)
