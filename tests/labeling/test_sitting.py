"""From a file to a decision in one sitting, in the terminal and with sheets. Scripts make the labels."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pandas as pd
import pytest

from judgekit import InputError, Study
from judgekit.cli.labeling import _serve
from judgekit.tables import read_table, write_table
from tests.commands import invoke
from tests.labeling.lab import run
from tests.labeling.sitting import SECRETS, is_right, promptfoo_file, waves


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fill(sheet, rows=None):
    frame = read_table(sheet)
    labels = ["pass" if is_right(" ".join(map(str, row))) else "fail" for row in frame.to_numpy()]
    write_table(frame.assign(label=pd.Series(labels[:rows], dtype=object)), Path(sheet))
    return frame


def labelled(study="results.json.study"):
    (progress,) = Study(study).status().labeling.values()
    return progress.states.get("labelled", 0)


def test_the_terminal_goes_from_a_promptfoo_file_to_a_decision_with_one_command(tmp_path):
    file = promptfoo_file(tmp_path)
    before, screens, screen = file.read_bytes(), [], ""
    command = [sys.executable, "-m", "judgekit", "label", "results.json", "--rater", "ann"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, encoding="utf-8", env=os.environ | {"COLUMNS": "200"}, **pipes) as process:
        for line in process.stderr:
            screen += line
            if "q quit" in line:
                process.stdin.write("1" if is_right(screen) else "2")
                process.stdin.flush()
                screens.append(screen)
                screen = ""
                if re.search(r" (\d+) of \1\b", screens[-1]):
                    process.stdin.write("\n")
                    process.stdin.flush()
        printed = process.stdout.read()
    assert process.returncode == 0
    assert waves(tmp_path / "results.json.study") >= 3
    assert "admitted" in printed
    assert Study("results.json.study").validate()
    assert file.read_bytes() == before
    assert all("The sum is right." in each for each in screens)
    assert [word for word in SECRETS for each in screens[1:] if word in each] == []
    counts = [re.search(r"(\d+) of (\d+)(?: · about (\d+) left)?", each).groups() for each in screens]
    assert [int(at) for at, _, _ in counts] == [*range(1, labelled() + 1)]
    # The forecast stands still within a wave, or it would tell whether the judge had agreed.
    ends = {(size, left and int(at) + int(left)) for at, size, left in counts}
    assert len(ends) == waves(tmp_path / "results.json.study")
    assert counts[0][2]


@pytest.mark.parametrize("in_study", [False, True])
def test_each_sheet_leads_to_the_next_and_the_last_to_the_decision(tmp_path, monkeypatch, in_study):
    named = [promptfoo_file(tmp_path).name]
    if in_study:
        monkeypatch.chdir(Study.from_file(named.pop()).root)
    done, commands = invoke("label", *named, "--export", "sheet.csv", "--rater", "ann"), 0
    while hint := re.search(r"Next: `judgekit (label .*--import (\S+) .*?)`", done.output):
        assert [word for word in SECRETS if word in fill(hint[2]).to_csv()] == []
        done, commands = invoke(*shlex.split(hint[1])), commands + 1
    assert commands == waves(tmp_path / "results.json.study") >= 3
    assert "admitted" in done.stdout


def test_a_half_filled_sheet_draws_nothing(tmp_path):
    invoke("label", promptfoo_file(tmp_path), "--export", "sheet.xlsx")
    size = len(fill("sheet.xlsx", rows=5))
    done = invoke("label", "results.json", "--import", "sheet.xlsx", "--rater", "ann")
    assert f"open items labelled ({size - 5})" in done.output
    assert waves(tmp_path / "results.json.study") == 1


def test_in_a_study_an_export_alone_draws_no_later_wave(tmp_path, monkeypatch):
    study = Study.from_file(promptfoo_file(tmp_path, 100))
    monkeypatch.chdir(study.root)
    study.sample(n=4)
    invoke("label", "--no-draw", input="1212\n")
    assert "No task is open" in invoke("label", "--export", "sheet.csv").output
    assert (study.export_sheet("sheet.csv").rows, waves(study.root)) == (0, 1)
    assert study.export_sheet("sheet.csv", draw=True).rows


def test_no_sheet_is_written_over_the_file():
    file = Path(table(60))
    read_table(file).assign(item_id=range(60), label="").to_csv(file, index=False)
    before = file.read_bytes()
    with pytest.raises(InputError, match="is no sheet"):
        invoke("label", file, "--export", file)
    assert file.read_bytes() == before


def test_what_is_left_does_not_move_when_a_wave_is_taken_up_again(tmp_path):
    file = promptfoo_file(tmp_path)
    screens = [invoke("label", file, input=keys).output for keys in ("1212121212111q", "q")]
    counts = re.findall(r"(\d+) of (\d+) · about (\d+) left", "".join(screens))
    assert len(counts) == 15
    assert len({int(at) + int(left) for at, _, left in counts}) == 1


@pytest.mark.parametrize("key", "12")
def test_one_label_does_not_settle_the_forecast(tmp_path, key):
    study = Study.from_file(promptfoo_file(tmp_path))
    size = study.sample().n
    invoke("label", tmp_path / "results.json", "--no-draw", input=f"{key}q")
    forecast = study.plan().forecast
    assert forecast.high > 2 * size
    assert max(forecast.admitted, forecast.rejected) < 0.9


def test_commands_beside_a_files_study_point_to_it(tmp_path):
    file = promptfoo_file(tmp_path, 60).name
    invoke("label", file, input="1q")
    for command in (["status"], ["validate", file]):
        refused = run(tmp_path, *command)
        assert "results.json.study" in refused.out + refused.err


def test_studio_says_once_what_stands_in_the_way_of_a_decision(capsys):
    live = Mock(watch=lambda: range(3))
    loop = Mock(open=0, advance=lambda: 0, outcome=Mock(side_effect=InputError("The verdicts are stale.")))
    assert _serve(live, loop) is None
    assert "".join(capsys.readouterr()).count("The verdicts are stale.") == 1


def test_a_second_run_goes_on_and_undo_reaches_back_over_a_wave(tmp_path):
    file = promptfoo_file(tmp_path)
    size = Study.from_file(file).sample(n=5).n
    invoke("label", file, input="121q")
    second = invoke("label", file, input="12uq")
    assert f"4 of {size}" in second.output
    assert f"{size + 1} of " in second.output
    assert (labelled(), waves(tmp_path / "results.json.study")) == (size - 1, 2)


def test_no_draw_serves_only_what_was_drawn(tmp_path):
    Study.from_file(promptfoo_file(tmp_path)).sample(n=4)
    invoke("label", "--study", "results.json.study", "--no-draw", input="1212\n1111")
    assert (labelled(), waves(tmp_path / "results.json.study")) == (4, 1)


def test_a_file_that_has_grown_keeps_its_labels(tmp_path):
    invoke("label", promptfoo_file(tmp_path, 100), input="121q")
    invoke("label", promptfoo_file(tmp_path, 150), input="2q")
    assert labelled() == 4
    assert Study("results.json.study").status().steps[0].summary.items == 150


def test_labels_on_an_output_that_has_changed_do_not_count(tmp_path):
    file = promptfoo_file(tmp_path, 100)
    invoke("label", file, input="121q")
    file.write_text(file.read_text().replace("It is", "It makes"))
    done = invoke("label", file, input="q")
    assert "It makes" in done.output
    assert labelled() == 0


def table(n=400, with_labels=400):
    truth = ["fail" if at % 3 == 0 else "pass" for at in range(n)]
    answers = [f"It is {at + 1 + (at % 3 == 0)}." for at in range(n)]
    frame = pd.DataFrame({"question": [f"What is {at} + 1?" for at in range(n)], "answer": answers})
    frame.assign(judge=truth, human=pd.Series(truth[:with_labels])).to_csv("sums.csv", index=False)
    return "sums.csv"


def test_a_files_own_labels_are_hidden_and_count_only_when_they_are_vouched_for():
    first = invoke("label", table(with_labels=200), "--export", "all.csv")
    assert "labelled 200 of the file's rows" in first.output
    assert ("human" not in read_table("all.csv"), labelled("sums.csv.study")) == (True, 0)
    invoke("label", "sums.csv", "--from-column", "human", "--export", "rest.csv")
    numbers = [
        [int(text.split()[2]) for text in read_table(name).question] for name in ("all.csv", "rest.csv")
    ]
    assert numbers[1] == [number for number in numbers[0] if number >= 200]
    assert labelled("sums.csv.study") == len(numbers[0]) - len(numbers[1]) > 0


def test_rows_that_a_column_marks_as_empty_are_asked(tmp_path):
    Path("sums.csv").write_text(Path(table(100, with_labels=3)).read_text().replace(",\n", ",N/A\n"))
    invoke("label", "sums.csv", "--from-column", "human", "--export", "rest.csv")
    assert len(read_table("rest.csv")) > 10
    assert waves(tmp_path / "sums.csv.study") == 1


def test_a_column_answers_every_wave_under_its_own_source():
    assert "admitted" in invoke("label", table(), "--from-column", "human").stdout
    invoke("label", table(), "--study", "trial", "--from-column", "human", "--source", "simulated", input="q")
    assert labelled("trial") == 0


def test_a_comparison_is_labelled_until_it_is_decided():
    right = {"old": [at % 2 == 0 for at in range(300)], "new": [at % 10 != 1 for at in range(300)]}
    rows = [
        {
            "system": name,
            "question": f"Why {at}?",
            "answer": f"{name} {at}",
            "truth": "pass" if is_so else "fail",
        }
        for name, own in right.items()
        for at, is_so in enumerate(own)
    ]
    frame = pd.DataFrame(rows)
    frame.assign(judge=frame.truth.shift(7, fill_value="pass")).to_csv("two.csv", index=False)
    study = Study.from_file("two.csv")
    study.sample(compare="system", pair="question", baseline="old", margin=0.05, n=10)
    assert study.label(column="truth", source="human").decision.decision == "passed"
    assert waves(study.root) > 1


def test_the_study_that_has_ingested_a_file_is_continued(tmp_path):
    Study.from_file(table(), ".")
    invoke("label", "sums.csv", input="1q")
    assert (labelled("."), (tmp_path / "sums.csv.study").exists()) == (1, False)


def test_a_question_can_be_reworded_until_the_first_label():
    invoke("label", table(), input="q")
    assert "Is it so?" in invoke("label", "sums.csv", "--question", "Is it so?", input="1q").output
    invoke("label", "sums.csv", "--question", "Is it so?", input="1q")
    with pytest.raises(InputError, match="made with another --question"):
        invoke("label", "sums.csv", "--question", "Is it polite?")
    assert labelled("sums.csv.study") == 2
