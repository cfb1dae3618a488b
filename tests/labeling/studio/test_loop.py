"""The main job on real logs, through the real commands. The labels are a script's, and recorded as such."""

import json
import random

import pytest

pytestmark = pytest.mark.xdist_group("studio")


def test_real_logs_go_round_the_loop_and_simulated_labels_release_nothing(data, cli, remote, tmp_path):
    def run(*args, code=0):
        done = cli(*args, cwd=tmp_path)
        print(f"$ judgekit {' '.join(map(str, args))}\n{done.stdout}{done.stderr}[exit {done.returncode}]\n")
        assert done.returncode == code
        return done.stdout

    run("init")
    run("ingest", data / "sessions" / "claude-code")
    run("judge")
    run("sample", "-n", 60)
    project, draw = remote(run("push")), random.Random(0)
    tasks = project.tasks()
    assert len({task.data["item_id"] for task in tasks}) == len(tasks) == 60
    assert {*tasks[0].data} == {
        "item_id",
        "claim",
        "claim_html",
        "in_the_report",
        "in_the_report_html",
        "evidence",
        "earlier_actions",
        "report",
        "request",
        "judgekit",
    }
    for task in tasks:
        project.label(task, draw.choice(["supported", "contradicted", "unsupported", "not_checkable"]))
    print("(a script gives each of the 60 tasks a random label through Label Studio's API)\n")

    assert "60 new (source: simulated)" in run("pull", "--source", "simulated")
    assert "60 unchanged" in run("pull")
    assert "simulated" in run("validate", code=4)
    run("gate", code=4)
    gate = json.loads(run("gate", "--json", code=4))
    assert [step["decision"] for step in gate["steps"]] == ["unvalidated"]
    assert [metric["released"] for metric in gate["metrics"]] == [False]
    run("status")
