"""A running `judgekit studio`, and its end. The labels are made by these scripts."""

import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest
from label_studio_sdk import LabelStudio
from pandas import DataFrame

from judgekit import InputError, Study
from judgekit.labeling.studio import local
from tests.labeling.lab import Remote
from tests.labeling.studio.rater import Rater

pytestmark = pytest.mark.xdist_group("sitting")


def eventually(check):
    deadline = time.monotonic() + 90
    while not check():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@contextmanager
def studio_of(study, rater="ann"):
    command = [sys.executable, "-m", "judgekit", "studio", "--no-draw", "--rater", rater, "--port", "0"]
    with subprocess.Popen(command, cwd=study.root, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            printed = "".join(process.stdout.readline() for _ in range(6))
            server = local.running(study.root / ".judgekit" / "studio")
            sdk = LabelStudio(base_url=server.url, api_key=server.login.token)
            yield process, server, Remote(sdk, printed)
        finally:
            process.terminate()


def test_one_sitting_needs_no_push_and_no_pull(lab, browser):
    study = lab(size=4, double=4)
    items = {task.fields["claim"]: item for item, task in study.queue.tasks.items()}
    with studio_of(study) as (_, server, _):
        ann = Rater(browser, server.url)
        page = ann.page
        ann.open(server.entrance)
        page.get_by_text("1 of 4").wait_for()

        # Her own label in a sheet counts as done, and that item is not served to her.
        by_sheet = next(item for claim, item in items.items() if claim != ann.claim)
        Study(study.root).import_labels(DataFrame({"item_id": [by_sheet], "label": "no"}), rater="ann")
        server.announce(left=30)
        page.get_by_text("2 of 4 · about 30 left").wait_for()

        page.fill('[name="note"]', "later")
        skipped = ann.claim
        page.click('[aria-label="skip-task"]')
        page.get_by_text(skipped).wait_for(state="hidden")
        answered = []
        while len(answered) < 3:
            answered.append(ann.answer("1"))
        assert {items[claim] for claim in answered} == {*items.values()} - {by_sheet}
        eventually(lambda: len(study.labels()) == 4)
        assert [(items[skipped], "later")] == [
            (one.item, one.note) for one in study.log.records() if one.note
        ]

        ann.back()
        page.fill('[name="note"]', "only the note")
        ann.send()
        eventually(lambda: study.queue.resolve()[items[answered[-1]]].notes == ["only the note"])
        page.click("#jk-go-on")
        page.get_by_text("will appear here").wait_for()

        study.rows += [study.rows[0] | {"claim": f"Later claim {at}"} for at in range(2)]
        study.ingest()
        study.ok("judge")
        study.ok("sample", "-n", 2)
        page.get_by_text("Later claim").wait_for()
        page.get_by_text("5 of 6").wait_for()

        (study.root / "codebook.md").write_text("A stricter rule.", encoding="utf-8")
        page.get_by_text("A stricter rule.").wait_for()
        server.announce(closing="<b>Done</b>")
        page.get_by_text("<b>Done</b>").wait_for()
    assert ann.elsewhere == []


def test_a_kill_loses_no_label_and_a_scripts_labels_can_still_be_declared(lab):
    study = lab(size=3)
    with studio_of(study) as (process, _, project), Study(study.root)._open().lock():
        timed, untimed, _ = project.tasks()
        project.label(timed, "yes", lead_time=4)
        project.label(untimed, "no")
        process.kill()
        process.wait()
    assert not study.log.records()
    assert "2 of 3 drawn items labelled" in study.ok("status").out

    with Study(study.root).studio(port=0) as server:
        project.sdk = LabelStudio(base_url=server.url, api_key=server.login.token)
        project.label(project.tasks()[2], "yes", lead_time=4)
    assert len(study.labels()) == 3, "stopping collects first"
    study.ok("pull", "--source", "model")
    assert list(study.labels().values()) == ["yes", "yes"], "only the label that no screen timed is a model's"


def test_a_kill_in_the_midst_of_labelling_loses_no_label_that_the_server_took(lab):
    study, taken = lab(size=60), set()
    (folder := study.root / ".judgekit" / "studio").mkdir()
    local._make_login(folder / "login.json", "ann")
    with studio_of(study, "bob") as (process, server, project):
        assert process.stdout.readline().split()[-1] == server.invitation, "Bob is not logged in as Ann"
        tasks = project.tasks()

        def label():
            with suppress(httpx.TransportError):
                for task in tasks:
                    project.label(task, "yes", lead_time=4, request_options={"max_retries": 0})
                    taken.add(task.data["item_id"])

        (rater := threading.Thread(target=label)).start()
        eventually(lambda: len(taken) > 5 and study.log.records())
        process.kill()
        rater.join()
    study.ok("status")
    logged = [record.item for record in study.log.records()]
    assert taken <= set(logged)
    assert len(logged) == len(set(logged))


def test_a_damaged_database_stops_no_command(lab):
    study = lab(size=1)
    (study.root / "annotation/check/projects.jsonl").write_text(
        '{"version": 1, "key": "k", "purpose": "label", "screen": "s"}\n', encoding="utf-8"
    )
    (data := study.root / ".judgekit/studio/data").mkdir(parents=True)
    (data / "label_studio.sqlite3").write_bytes(b"not a database" * 100)
    assert "label_studio.sqlite3" in study.ok("status").err
    assert study.run("pull").code == 2


def test_nothing_reads_stdin_while_the_server_is_imported(tmp_path):
    """On Windows, numpy's import waits for such a read to end."""
    (tmp_path / "label_studio.py").write_text(
        "import os, stat, threading\n"
        "print(threading.active_count(), stat.S_ISFIFO(os.fstat(0).st_mode))\n"
        "raise SystemExit",
        encoding="utf-8",
    )
    command = [sys.executable, "-P", Path(local.__file__).with_name("serve.py"), tmp_path, "0"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(tmp_path)}, **pipes) as process:
        assert process.stdout.read().split() == [b"1", b"False"]


def test_a_start_that_hangs_is_given_up(tmp_path, monkeypatch):
    hanging = [sys.executable, "-c", "import sys; sys.stdin.read()"]
    (tmp_path / "server.log").touch()
    monkeypatch.setattr(local, "_launch", lambda *_: subprocess.Popen(hanging, stdin=subprocess.PIPE))
    monkeypatch.setattr(local, "START_SECONDS", 0)
    with pytest.raises(InputError, match="did not start"), local.start(tmp_path, "ann", 0):
        pass
