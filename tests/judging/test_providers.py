"""Each of LiteLLM's routes, against its provider's own protocol and errors."""

import sys

import pytest

from judgekit.errors import InputError
from judgekit.judging import model_calls
from tests.judging.making import items_of, judged, numbered, step_for
from tests.judging.mock_providers import KEY, MODELS, Answer, Error

pytestmark = pytest.mark.filterwarnings("ignore:.*`ReadOnly` qualifier")


def openai(status, message, code=None, **headers):
    return Error(status, {"error": {"message": message, "type": "error", "code": code}}, headers)


def anthropic(status, kind, message):
    return Error(status, {"type": "error", "error": {"type": kind, "message": message}})


def google(status, name, message, *details):
    return Error(status, {"error": {"code": status, "message": message, "status": name, "details": details}})


def bedrock(status, kind, message):
    return Error(status, {"message": message}, {"x-amzn-ErrorType": kind})


def ollama(status, message):
    return Error(status, {"error": message})


QUOTA = "You exceeded your current quota, please check your plan and billing details."
A_MINUTE = google(429, "RESOURCE_EXHAUSTED", QUOTA, {"retryDelay": "41s"})
A_DAY = {"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel-FreeTier"}]}
CONTEXT = "This model's maximum context length is 4096 tokens."
TOKEN_COUNT = "The input token count (2000000) exceeds the maximum number of tokens allowed (1048576)."


def run(provider, items=None, cache=None, **keys):
    return judged(step_for(model=MODELS[provider], **keys), items or numbered(1), cache=cache)


@pytest.mark.parametrize(
    ("provider", "path", "header"),
    [
        ("openai", "/v1/chat/completions", "authorization"),
        ("azure", "/openai/deployments/my-judge/chat/completions", "api-key"),
        ("anthropic", "/v1/messages", "x-api-key"),
        ("gemini", "/models/gemini-3.5-flash:generateContent", "x-goog-api-key"),
        ("vertex_ai", "/projects/made-up/locations/us-central1/", "authorization"),
        ("bedrock", "/converse", "authorization"),
        ("openrouter", "/api/v1/chat/completions", "authorization"),
        ("hosted_vllm", "/v1/chat/completions", None),
        ("ollama_chat", "/api/chat", None),
        ("ollama", "/api/generate", None),
    ],
)
def test_a_route_gives_a_verdict_and_gets_room_after_a_cut_off_reply(providers, provider, path, header):
    providers.script = lambda _: Answer() if providers.calls[1:] else Answer('{"reason": "it', "cut_off")
    verdicts, summary = run(provider)
    first, second = providers.calls
    assert (verdicts["i0"].answer, summary.tokens_in) == ("yes", 200)
    assert path in first.path and "item 0" in first.text and "enum" in first.text
    assert not header or ("MADEUPID" if provider == "bedrock" else KEY) in first.headers[header]
    assert second.limit == 4 * first.limit


@pytest.mark.parametrize("provider", [name for name in MODELS if "ollama" not in name])
def test_a_filtered_reply_is_a_refusal(providers, provider):
    providers.script = lambda _: Answer("", "filtered")
    assert (run(provider)[0]["i0"].failure, len(providers.calls)) == ("refused", 1)


@pytest.mark.parametrize(
    ("provider", "error", "wait"),
    [
        ("openai", openai(429, "Rate limit reached on tokens per min (TPM).", **{"Retry-After": "3"}), 3),
        ("openai", openai(429, "Rate limit reached on requests per day (RPD).", **{"Retry-After": "9"}), 9),
        ("azure", openai(429, "Requests have exceeded the token rate limit.", **{"Retry-After": "6"}), 6),
        ("anthropic", anthropic(529, "overloaded_error", "Overloaded"), None),
        ("gemini", A_MINUTE, 41),
        ("vertex_ai", google(429, "RESOURCE_EXHAUSTED", "Resource exhausted. Please try again later."), None),
        ("bedrock", bedrock(429, "ThrottlingException", "Too many tokens, please wait."), None),
        ("bedrock", bedrock(400, "QuotaExceeded", "Too many tokens, please wait before trying again."), None),
        ("openrouter", Error(200, {"error": {"code": 429, "message": "Rate limit exceeded"}}), None),
        ("openrouter", openai(429, "Provider returned error", 429), None),
        ("ollama_chat", ollama(503, "server busy, please try again"), None),
    ],
)
def test_a_rate_limit_is_waited_out(providers, monkeypatch, provider, error, wait):
    waits = []
    monkeypatch.setattr(model_calls, "backoff", lambda failure, _: waits.append(failure.wait) or 0)
    providers.script = lambda _: error if len(providers.calls) <= 6 else Answer()
    assert (run(provider)[0]["i0"].answer, waits) == ("yes", [wait] * 6)


@pytest.mark.parametrize(
    ("provider", "error", "advice"),
    [
        ("openai", openai(429, QUOTA, "insufficient_quota"), "no credit"),
        ("openai", openai(403, "Project `p` does not have access to model `m`"), "Project `p` does not"),
        ("openai", openai(403, "Country, region, or territory not supported"), "territory not supported"),
        ("azure", openai(401, "Access denied due to invalid subscription key"), "AZURE_API_KEY"),
        ("azure", openai(403, "Your resource is blocked: it may violate our content policy."), "is blocked"),
        ("azure", openai(404, "The API deployment does not exist.", "DeploymentNotFound"), "does not serve"),
        ("anthropic", anthropic(400, "error", "You have reached your specified API usage limits."), "credit"),
        ("anthropic", anthropic(400, "error", "Your credit balance is too low."), "no credit"),
        ("anthropic", anthropic(401, "authentication_error", "invalid x-api-key"), "ANTHROPIC_API_KEY"),
        ("gemini", google(400, "INVALID_ARGUMENT", "API key expired. Please renew it."), "GEMINI_API_KEY"),
        ("gemini", google(429, "RESOURCE_EXHAUSTED", QUOTA, A_DAY, {"retryDelay": "4s"}), "tomorrow"),
        ("gemini", google(429, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted."), "no credit"),
        (
            "vertex_ai",
            google(403, "PERMISSION_DENIED", "Permission denied on resource."),
            "flash: Permission",
        ),
        ("bedrock", bedrock(403, "ExpiredTokenException", "The security token is expired"), "is expired"),
        ("bedrock", bedrock(403, "AccessDeniedException", "User is not authorized"), "AWS credentials"),
        ("openrouter", openai(403, "Key limit exceeded (total limit).", 403), "no credit: Key limit"),
        ("openrouter", openai(402, "This request requires more credits.", 402), "no credit"),
        ("ollama_chat", ollama(404, "model 'qwen3:8b' not found"), "does not serve"),
    ],
)
def test_an_error_of_the_account_stops_the_run_and_is_not_recorded(
    providers, tmp_path, provider, error, advice
):
    providers.script = lambda _: error if providers.calls[1:] else Answer()
    with pytest.raises(InputError, match=advice):
        run(provider, numbered(2), tmp_path / "replies")
    providers.script = lambda _: Answer()
    verdicts, summary = run(provider, numbered(2), tmp_path / "replies")
    assert ([each.answer for each in verdicts.values()], summary.calls) == (["yes"] * 2, 1)


@pytest.mark.parametrize(
    ("provider", "error", "failure"),
    [
        ("openai", Error(403, "<html>Blocked by the firewall</html>"), "error"),
        (
            "azure",
            openai(400, "The prompt triggered the content management policy.", "content_filter"),
            "refused",
        ),
        (
            "openrouter",
            openai(403, "m requires moderation. Your input was flagged: credit balance"),
            "refused",
        ),
    ],
)
def test_one_item_that_is_turned_away_does_not_stop_the_others(providers, provider, error, failure):
    providers.script = lambda asked: error if "item 0" in asked.text else Answer()
    verdicts, _ = run(provider, numbered(2))
    assert (verdicts["i0"].failure, verdicts["i1"].answer) == (failure, "yes")


@pytest.mark.parametrize(
    ("provider", "error"),
    [
        ("openai", openai(429, "Request too large for m on tokens per min (TPM): Limit 300, Requested 412.")),
        ("azure", openai(400, CONTEXT, "context_length_exceeded")),
        ("anthropic", anthropic(400, "invalid_request_error", "prompt is too long: 9 tokens > 8 maximum")),
        ("gemini", google(400, "INVALID_ARGUMENT", TOKEN_COUNT)),
        ("vertex_ai", google(400, "INVALID_ARGUMENT", TOKEN_COUNT)),
        ("bedrock", bedrock(400, "ValidationException", "Input is too long for requested model.")),
        ("openrouter", openai(400, CONTEXT, 400)),
        ("ollama_chat", ollama(400, "the input length exceeds the context length")),
        ("ollama", ollama(500, "the input length exceeds the context length")),
    ],
)
def test_a_prompt_that_is_too_long_has_its_evidence_cut(providers, provider, error):
    providers.script = lambda asked: Answer() if "left out" in asked.text else error
    items = items_of("claim", evidence="A sentence. " * 200)
    verdicts, _ = run(provider, items, prompt="{{ evidence }} {{ text }}")
    assert (verdicts["i0"].answer, verdicts["i0"].cut > 0, len(providers.calls)) == ("yes", True, 2)


def test_an_azure_deployment_of_a_reasoning_model_gets_the_settings_that_it_takes(providers):
    def script(asked):
        if "max_tokens" in asked.body:
            return openai(400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens'.")
        if "temperature" in asked.body:
            return openai(400, "Unsupported value: 'temperature' does not support 0 with this model.")
        return Answer()

    providers.script = script
    _, summary = run("azure", numbered(4))
    assert (summary.failures, summary.calls) == ({}, 6)
    assert summary.sent["azure/my-judge"] == {"max_completion_tokens": 8704, "response_format": "json_schema"}


def test_vertex_stops_at_once_when_it_cannot_sign_in(providers):
    providers.token = Error(400, {"error": "invalid_grant", "error_description": "Invalid JWT Signature."})
    with pytest.raises(InputError, match="GOOGLE_APPLICATION_CREDENTIALS"):
        run("vertex_ai")
    assert not providers.calls


def test_a_missing_module_is_named(providers, monkeypatch):
    monkeypatch.setitem(sys.modules, "google.oauth2.service_account", None)
    with pytest.raises(InputError, match="needs the module"):
        run("vertex_ai")


def test_gemini_3_keeps_its_own_temperature(providers):
    run("gemini")
    assert providers.calls[0].settings.get("temperature", 1) == 1


@pytest.mark.parametrize("provider", ["anthropic", "bedrock"])
def test_claude_gets_room_beyond_its_budget_for_thinking(providers, provider):
    run(provider, settings={"thinking": {"type": "enabled", "budget_tokens": 10_000}})
    assert providers.calls[0].limit > 10_000 and "temperature" not in providers.calls[0].settings


def thinking(needs):
    return lambda asked: Answer(thinking="hm") if asked.limit >= needs else Answer("", "cut_off", "hm")


@pytest.mark.parametrize(
    ("provider", "wasted"), [("openrouter", 1), ("hosted_vllm", 1), ("ollama_chat", 0), ("ollama", 0)]
)
def test_an_unlisted_model_that_thinks_gets_room(providers, provider, wasted):
    providers.script = thinking(3000)
    _, summary = run(provider, numbered(4))
    assert (summary.failures, summary.calls) == ({}, 4 + wasted)


def test_room_to_think_shrinks_to_what_a_small_server_takes(providers):
    def script(asked):
        too_large = openai(400, f"'max_tokens' or 'max_completion_tokens' is too large. {CONTEXT}")
        return too_large if asked.limit > 4000 else thinking(1500)(asked)

    providers.script = script
    assert not run("hosted_vllm", numbered(2))[1].failures


@pytest.mark.parametrize("provider", ["ollama_chat", "ollama"])
def test_ollama_gets_its_window_and_may_not_truncate(providers, provider):
    run(provider, window=12_000)
    run(provider)
    run(provider, items_of("word " * 5000))
    assert [call.settings.get("num_ctx") for call in providers.calls] == [12_000, None, 16_384]
    assert all(call.body["truncate"] is call.body["shift"] is False for call in providers.calls)


def test_a_prompt_that_cannot_be_cut_to_the_window_is_not_sent(providers):
    verdicts, _ = run("ollama_chat", items_of("word " * 5000), window=2000)
    assert (verdicts["i0"].failure, providers.calls) == ("too_long", [])


@pytest.mark.parametrize(("read", "failure"), [(2050, "too_long"), (4096, "too_long"), (6100, "")])
def test_a_server_that_read_only_part_of_the_prompt_gives_no_verdict(providers, read, failure):
    providers.script = lambda _: Answer(tokens_in=read)
    step = step_for(model="qwen3:8b", api_base=f"{providers.url}/v1")
    assert judged(step, items_of("word " * 6000))[0]["i0"].failure == failure
