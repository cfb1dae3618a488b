import json

import pytest

from judgekit.errors import InputError
from judgekit.judging.cache import ReplyCache
from tests.judging.making import items_of, judged, numbered, step_for
from tests.judging.mock_model import TOO_LONG, Fails, MockModel


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "replies.sqlite"


def test_a_batch_is_submitted_once_and_collected_at_half_price(cache):
    with MockModel() as server:
        step = step_for(server, price=[2, 10])
        for _ in range(2):
            verdicts, summary = judged(step, numbered(5), cache=cache, batch=True)
            assert (verdicts, summary.waiting, len(server.batches)) == ({}, 5, 1)
        server.finish_batches()
        verdicts, summary = judged(step, numbered(5), cache=cache, batch=True)
        live, paid = judged(step, numbered(5))
    assert (verdicts, summary.waiting, len(server.batches)) == (live, 0, 1)
    assert summary.cost == pytest.approx(paid.cost / 2)
    assert server.calls[0].body == server.calls[5].body


def test_repairs_cuts_and_what_an_expired_batch_missed_go_into_the_next(cache):
    def script(call):
        text = call.fields["text"]
        if text == "long" and "left out" not in call.prompt:
            return TOO_LONG
        if text == "bad":
            return Fails(400, "odd")
        return "garbled" if text == "garbled" and not call.is_repair else {"verdict": "no"}

    items = items_of("fine", "garbled", "long", "bad", "missed", evidence="A sentence. " * 200)
    with MockModel(script) as server:
        step = step_for(server, prompt="{{ evidence }} {{ text }}")
        judged(step, items, cache=cache, batch=True)
        server.finish_batches("expired", share=0.8)
        verdicts, summary = judged(step, items, cache=cache, batch=True, retry_failed=True)
        assert (verdicts["i0"].answer, verdicts["i3"].failure, summary.waiting) == ("no", "error", 3)
        server.finish_batches()
        verdicts, _ = judged(step, items, cache=cache, batch=True)
    assert [verdicts[f"i{at}"].answer for at in range(5)] == ["no", "no", "no", None, "no"]
    assert len(server.calls) == 7


def test_a_batch_whose_id_was_lost_to_a_kill_is_found_again(cache, monkeypatch):
    def killed(*_):
        raise KeyboardInterrupt

    with MockModel() as server:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(ReplyCache, "name_batch", killed)
            judged(step_for(server), numbered(3), cache=cache, batch=True)
        server.finish_batches()
        verdicts, _ = judged(step_for(server), numbered(3), cache=cache, batch=True)
    assert (len(verdicts), len(server.batches)) == (3, 1)


def test_a_live_run_does_not_buy_what_waits_in_a_batch(cache):
    with MockModel() as server:
        judged(step_for(server), numbered(3), cache=cache, batch=True)
        with pytest.raises(InputError, match="batch=True"):
            judged(step_for(server), numbered(3), cache=cache)
    assert not server.calls


def test_a_failed_batch_is_reported_and_can_be_sent_again(cache):
    with MockModel() as server:
        judged(step_for(server), numbered(3), cache=cache, batch=True)
        server.batches["batch_0"] |= {"status": "failed", "errors": {"data": [{"message": "queue is full"}]}}
        with pytest.raises(InputError, match="queue is full"):
            judged(step_for(server), numbered(3), cache=cache, batch=True)
        _, summary = judged(step_for(server), numbered(3), cache=cache, batch=True)
    assert (summary.waiting, len(server.batches)) == (3, 2)


def test_max_cost_bounds_what_is_submitted(cache):
    with MockModel() as server:
        _, summary = judged(
            step_for(server, price=[100, 100]), numbered(50), cache=cache, batch=True, max_cost=1
        )
    lines = [json.loads(line) for line in server.files["file-0"].splitlines()]
    assert summary.stopped and 0 < len(lines) == summary.waiting < 50
    assert sum(line["body"]["max_tokens"] for line in lines) * 100e-6 / 2 < summary.spent <= 1


def test_a_provider_with_no_batches_in_litellm_is_refused(cache):
    with MockModel() as server, pytest.raises(InputError, match="Leave it out"):
        judged(step_for(server, model="anthropic/claude-haiku-4-5"), numbered(1), cache=cache, batch=True)
