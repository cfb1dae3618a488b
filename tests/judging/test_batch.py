import json

import pytest

from judgekit.errors import InputError
from judgekit.judging.cache import ReplyCache
from tests.judging.making import items_of, judged, numbered, step_for
from tests.judging.mock_model import TOO_LONG, Fails, MockModel, NotRun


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


@pytest.mark.parametrize("model", ["anthropic/claude-haiku-4-5", "hosted_vllm/mock"])
def test_a_provider_with_no_batches_in_litellm_is_refused(cache, model):
    with MockModel() as server, pytest.raises(InputError, match="Leave it out"):
        judged(step_for(server, model=model), numbered(1), cache=cache, batch=True)


def until_done(server, step, items, cache):
    for _ in range(8):
        verdicts, summary = judged(step, items, cache=cache, batch=True)
        if not summary.waiting:
            return verdicts
        server.finish_batches()
    pytest.fail("The batches never end.")


@pytest.mark.parametrize(
    ("first", "later", "failure", "batches"),
    [
        (NotRun("invalid_request"), None, "error", 1),
        (NotRun("batch_expired"), {"verdict": "no"}, "", 2),
        (NotRun("batch_cancelled"), {"verdict": "no"}, "", 2),
        (Fails(500, "made up"), Fails(500, "made up"), "error", 5),
        (Fails(400, "The prompt triggered the content management policy: made up"), None, "refused", 1),
    ],
)
def test_a_failed_line_goes_again_only_while_that_can_help(cache, first, later, failure, batches):
    with MockModel(lambda _: first if len(server.calls) == 1 else later) as server:
        (verdict,) = until_done(server, step_for(server), numbered(1), cache).values()
    assert (verdict.failure, len(server.batches)) == (failure, batches)
    assert not failure or "made up" in verdict.reason


def test_a_batch_that_ran_out_of_credit_keeps_its_answers_and_stops(cache):
    with MockModel(lambda _: Fails(429, "insufficient_quota") if len(server.calls) == 1 else "no") as server:
        with pytest.raises(InputError, match="no credit"):
            until_done(server, step_for(server), numbered(3), cache)
        verdicts = until_done(server, step_for(server), numbered(3), cache)
    assert ([each.answer for each in verdicts.values()], len(server.calls)) == (["no"] * 3, 4)


def test_azures_batches_get_the_api_version_and_go_without_the_defaults_that_it_turns_down(
    cache, monkeypatch
):
    def script(call):
        if "max_tokens" in call.body:
            return Fails(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
        return Fails(400, "Unsupported value: 'temperature'") if "temperature" in call.body else "no"

    with MockModel(script) as server:
        monkeypatch.setenv("AZURE_API_BASE", server.url.removesuffix("/v1"))
        monkeypatch.setenv("AZURE_API_KEY", "made-up")
        step = step_for(model="azure/my-judge", settings={"api_version": "2024-10-21"})
        verdicts = until_done(server, step, numbered(2), cache)
    assert [each.answer for each in verdicts.values()] == ["no"] * 2
    assert [batch["api-version"] for batch in server.batches.values()] == ["2024-10-21"] * 3
    assert "api_version" not in server.calls[-1].body
