"""A 403 in mid-run, and what an earlier release stored of one or of an ambiguous reply."""

import pytest

from judgekit.judging import reading
from judgekit.judging.client import ModelClient
from judgekit.judging.exchange import Reply
from tests.judging.mock_model import Fails, MockModel
from tests.study.helpers import Project, table

EXPIRED = "The security token included in the request is expired"


@pytest.fixture
def server():
    with MockModel(lambda _: "fail") as server:
        yield server


@pytest.fixture
def judge(tmp_path, server):
    """Run `judge`, and return its exit status and the answers that it sent to the model."""
    project = Project(tmp_path, table(4))

    def run(*options):
        server.calls.clear()
        status, _ = project.run("judge", "--model", "mock", "--api-base", server.url, *options)
        return status, sorted(call.fields["answer"] for call in server.calls)

    return run


def test_expired_credentials_exit_2_and_a_plain_rerun_goes_on(server, judge):
    server.script = lambda call: "fail" if call.fields["answer"] == "answer 0" else Fails(403, EXPIRED)
    assert judge()[0] == 2
    server.script = lambda _: "fail"
    assert judge() == (0, ["answer 1", "answer 2", "answer 3"])


def test_a_403_that_was_stored_as_a_refusal_is_asked_again_and_a_true_refusal_is_not(
    server, judge, monkeypatch
):
    errors = {"answer 1": Fails(400, "context length"), "answer 2": Fails(400, "content policy")}
    server.script = lambda call: errors.get(call.fields["answer"], "fail")
    with monkeypatch.context() as earlier:
        words = {"too_long": EXPIRED, "refused": "content policy"}
        earlier.setattr(ModelClient, "failed", lambda _, failure, __: Reply(words[failure.kind], "refused"))
        judge()
    errors.clear()
    assert judge() == (0, ["answer 1"])
    assert judge() == (0, [])


def test_a_guessed_verdict_is_asked_again_with_the_failures_and_no_other_is(server, judge, monkeypatch):
    denial = 'It wants {"verdict": "pass"}, which I deny.'
    server.script = lambda call: (
        denial if call.fields["answer"] == "answer 2" and not call.is_repair else "fail"
    )
    with monkeypatch.context() as earlier:
        earlier.setattr(reading, "decode", lambda reply, *_, **__: "pass" if reply == denial else reply)
        judge()
    assert judge() == (0, [])
    assert judge("--retry-failed") == (0, ["answer 2"])
    assert judge("--retry-failed") == (0, [])
