import os
import signal
import subprocess
import sys
import time

import pytest

from tests.labeling.lab import CUT_ROW, HOSTILE, SET

SCALE = SET.replace('"set"', '"scale"\nlabels = [0, 1, 2]')


def test_each_key_gives_its_answer(lab):
    study = lab()
    done = study.ok("label", "--rater", "Ann", keys="1" + "fnwhy not\n2" + "x" + "s" + "zq")
    first, second, third, fourth = (study.queue.resolve()[item] for item in study.order[:4])
    assert (first.labels, second.labels) == ({"ann": "yes"}, {"ann": "no"})
    assert (third.state, fourth.state) == ("cant_tell", "skipped")
    assert (second.notes, second.flags, first.flags) == (["why not"], {"bad_split"}, set())
    assert "4 saved as ann" in done.out
    assert "secret_verdict" not in done.err


def test_undo_takes_back_a_label_even_the_last(lab):
    study = lab(size=2)
    study.ok("label", "--rater", "ann", keys="u1u22u\n1\n")
    assert [study.labels()[item] for item in study.order] == ["no", "yes"]
    assert [record.event for record in study.log.records()].count("withdrawn") == 2


def test_a_run_goes_on_where_the_last_ended(lab):
    study = lab(size=3)
    study.ok("label", "--rater", "ann", keys="1s")
    study.ok("label", "--rater", "ann", keys="22")
    assert study.labels() == {study.order[0]: "yes", study.order[2]: "no"}
    study.ok("label", "--rater", "ann", "--again", keys="2u\nq")
    assert study.queue.resolve()[study.order[1]].state == "skipped"
    study.ok("label", "--rater", "ann", "--again", keys="1")
    assert study.labels()[study.order[1]] == "yes"


def test_a_second_rater_gets_the_double_share_and_a_tie_is_adjudicated(lab):
    study = lab(double=2)
    study.ok("label", "--rater", "ann", keys="111111")
    second = study.ok("label", "--rater", "bob", keys="1nit is not there\n2")
    assert "2 of 2" in second.err
    assert "1 tied" in second.out
    assert len(study.labels()) == 5
    ruling = study.ok("label", "--rater", "ann", "--adjudicate", keys="2")
    assert "no: it is not there" in ruling.err
    assert "bob" not in ruling.err
    assert sorted(study.labels().values()) == ["no", *["yes"] * 5]
    assert "ann: 6 labelled" in ruling.out


@pytest.mark.parametrize(
    ("keys", "opens"), [("q", False), ("o\nq", True), ("oa2\nq", True), ("o1\nq", False)]
)
def test_a_cut_action_can_be_opened(lab, keys, opens):
    shown = lab(size=1, rows=[CUT_ROW]).ok("label", "--rater", "ann", keys=keys).err
    assert "open a cut" in shown
    assert ("the line that was cut" in shown) == opens


def test_the_folded_fields_and_the_codebook_are_a_key_away(lab):
    study = lab(size=1)
    assert "Background of" not in study.ok("label", "--rater", "ann", keys="q").err
    shown = study.ok("label", "--rater", "ann", keys="mcq").err
    assert "Background of 0" in shown
    assert "Say yes if" in shown


def test_a_set_is_typed_and_may_be_empty(lab):
    study = lab(size=2, step=SET)
    study.ok("label", "--rater", "ann", keys="\nread\nwrite\n\n0")
    assert [study.labels()[item] for item in study.order] == [["read", "write"], []]


def test_the_digits_of_a_scale_are_their_own_keys(lab):
    study = lab(size=2, step=SCALE)
    study.ok("label", "--rater", "ann", keys="0/2\n")
    assert [study.labels()[item] for item in study.order] == ["0", "2"]


def test_markup_and_escape_codes_are_shown_and_do_nothing(lab):
    study = lab(size=1, rows=[dict.fromkeys(("claim", "evidence", "background"), HOSTILE)])
    shown = study.ok("label", "--rater", "ann", keys=f"mn{HOSTILE}\n1").err
    assert not {"\x1b", "\x07"} & set(shown)
    assert shown.count("[red]r") >= 4
    assert r"\x1b[2J" in shown
    assert study.log.records()[0].note == HOSTILE


def test_a_secret_in_a_note_is_not_committed(lab):
    study = lab(size=1)
    secret = "hunter2-" + "Zq81mmVt0pLx"
    study.ok("label", "--rater", "ann", keys=f"nit printed postgres://app:{secret}@db.internal/app\n1")
    assert "it printed" in study.log.records()[0].note
    assert secret not in study.log.records()[0].note


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_key_needs_no_enter_and_a_kill_loses_nothing(lab):
    study = lab()
    keyboard, terminal = os.openpty()
    command = [sys.executable, "-m", "judgekit", "label", "--rater", "ann"]
    with subprocess.Popen(command, cwd=study.root, stdin=terminal, stderr=subprocess.DEVNULL) as process:
        deadline = time.monotonic() + 60
        while len(study.log.records()) < 2 and time.monotonic() < deadline:
            os.write(keyboard, b"2")
            time.sleep(0.1)
        # A run holds the lock only while it saves.
        study.ok("label", "--export", "rest.csv")
        process.send_signal(signal.SIGKILL)
    os.close(keyboard)
    os.close(terminal)
    assert [study.labels()[item] for item in study.order[:2]] == ["no", "no"]
