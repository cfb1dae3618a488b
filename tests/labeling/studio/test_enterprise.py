"""`push` and `pull` against stand-ins for Label Studio Enterprise and the hosted service."""

import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import pytest

from judgekit.labeling.studio import server
from tests.labeling.studio.mocks import Enterprise, serving


@pytest.fixture
def study(lab, monkeypatch):
    made = lab(size=10, double=3)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "token")
    monkeypatch.setattr(server, "_POLL_SECONDS", 0.02)
    return made


@pytest.mark.parametrize("lacks", ["$^", "/exports"], ids=["by an export", "by the list of tasks"])
def test_tasks_get_their_raters_and_labels_come_back_under_a_rate_limit(study, lacks):
    enterprise = Enterprise(lacks=lacks)
    with serving(enterprise) as url:
        assert "10 sent" in study.ok("push", "--url", url).out
        enterprise.label(enterprise.tasks[0], "no")
        study.ok("pull")
        assert "0 sent" in study.ok("push").out
    raters = {task["data"]["item_id"]: task["overlap"] for task in enterprise.tasks}
    assert len(enterprise.tasks) == 10
    assert raters == {item: 2 if item in study.double else 1 for item in study.ids}
    assert enterprise.projects[0]["is_published"] is True
    assert study.queue.resolve()[enterprise.tasks[0]["data"]["item_id"]].labels == {"dee": "no"}
    assert not enterprise.exports


@pytest.mark.parametrize(("lacks", "cause"), [("$^", "a field is missing"), ("/imports", "import failed")])
def test_a_failed_import_is_an_error(study, monkeypatch, lacks, cause):
    monkeypatch.setattr(server, "SILENT_IMPORT_SECONDS", 0.1)
    with serving(Enterprise(failure="a field is missing", lacks=lacks)) as url:
        done = study.run("push", "--url", url)
    assert (done.code, cause in done.err, "sent" in done.out) == (2, True, False)


def test_a_failed_export_is_an_error(study):
    with serving(enterprise := Enterprise()) as url:
        study.ok("push", "--url", url)
        enterprise.failure = "no space"
        done = study.run("pull")
    assert (done.code, "its export is failed" in done.err) == (2, True)


def test_a_role_that_may_not_do_it_is_not_taken_for_a_wrong_token(study):
    with serving(Enterprise(lacks="POST", refusal=403)) as url:
        done = study.run("push", "--url", url)
    assert (done.code, "role" in done.err, "not for you" in done.err) == (2, True, True)
    assert "refused the token" not in done.err


@contextmanager
def running(script):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([sys.executable, script, str(port)]) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def test_the_shared_stand_in_gets_every_task_and_can_be_pulled(study, data):
    script = data.parent / "cases" / "services" / "studio_enterprise_mock.py"
    if not script.exists():
        pytest.skip("no stand-in for Label Studio Enterprise")
    with running(script) as url:
        assert "10 sent" in study.ok("push", "--url", url).out
        state = httpx.get(f"{url}/state", trust_env=False).json()
        assert "no new labels" in study.ok("pull").out
    assert state == {"tasks": 10, "for_two_raters": len(study.double), "published": [True]}
