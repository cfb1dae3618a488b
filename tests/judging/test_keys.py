"""A key goes only to its own provider, or to a server that the user named for it. All keys are made up."""

import shutil
from types import SimpleNamespace

import pytest

from examples import simulate
from judgekit.errors import InputError
from tests.judging.making import judged, numbered, step_for
from tests.judging.mock_model import Fails, MockModel
from tests.study.helpers import SETTINGS, Project, table

KEY = "made-up-openai-key"
SESSION = simulate.__file__.replace("simulate.py", "session.jsonl")


@pytest.fixture
def servers(monkeypatch):
    """The user's own server, and a stand-in for every provider."""
    with MockModel(name="tiny-local") as own, MockModel() as provider:
        monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("OPENAI_API_BASE", provider.url)
        yield SimpleNamespace(own=own, provider=provider)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "study", table(6))


def keys(server):
    """The keys that reached a server since the last look."""
    seen = {call.key for call in server.calls}
    server.calls.clear()
    return seen


@pytest.mark.parametrize("verb", [["judge"], ["stress", "-n", 2]], ids=["judge", "stress"])
def test_another_model_goes_to_its_provider_and_not_to_the_earlier_server(servers, project, verb):
    project.ok("judge", "--model", "llama-3", "--api-base", servers.own.url)
    assert keys(servers.own) == {"none"}
    project.ok(*verb, "--model", "openai/gpt-5-mini")
    assert (keys(servers.own), keys(servers.provider)) == (set(), {KEY})
    assert bool(project.study.step("quality").api_base) == (verb != ["judge"])


def test_a_server_stays_while_one_of_its_models_is_named(servers, project):
    project.ok("judge", "--model", "openai/local1", "--api-base", servers.own.url)
    servers.own.calls.clear()
    project.ok("judge", "--model", "openai/local1", "--model", "openai/local2")
    assert {call.body["model"] for call in servers.own.calls} == {"local2"}
    assert not servers.provider.calls


@pytest.mark.parametrize(
    ("first", "then", "signal"),
    [
        ("openai/local1", "openai/local2", ""),
        ("openai/local1", "openai/gpt-oss-20b", ""),
        ("openai/gpt-5-mini", "openai/gpt-4o", ""),
        ("openai/local1", "openai/gpt-5-mini", 'signal = ["openai/local2"]'),
    ],
)
def test_items_leave_a_server_for_the_provider_only_where_that_is_plain(
    servers, project, first, then, signal
):
    project.edit('positive = "pass"', f'positive = "pass"\n{signal}')
    project.ok("judge", "--model", first, "--api-base", servers.own.url)
    servers.own.calls.clear()
    status, said = project.run("judge", "--model", then)
    assert status == 2 and "--api-base ''" in said
    assert not servers.own.calls and not servers.provider.calls
    assert project.study.step("quality").model == first
    project.ok("judge", "--model", then, "--api-base", "")
    assert (keys(servers.own), keys(servers.provider)) == (set(), {KEY})


def test_a_server_given_with_a_providers_model_keeps_its_key_but_not_in_a_clone(servers, project, tmp_path):
    project.ok("judge", "--model", "openai/mock", "--api-base", servers.own.url)
    assert keys(servers.own) == {KEY}
    project.ingest(table(7))
    project.ok("stress", "--model", "openai/mock", "-n", 2)
    assert (keys(servers.own), keys(servers.provider)) == ({KEY}, set())

    clone = shutil.copytree(project.root, tmp_path / "clone", ignore=shutil.ignore_patterns(".judgekit"))
    clone = Project(clone)
    clone.ok("ingest", "data.csv")
    clone.ok("judge", "--api-base", servers.own.url, "--dry-run")
    clone.ok("judge")
    assert keys(servers.own) == {"none"}
    servers.own.script = lambda call: Fails(401)
    status, said = clone.run("stress", "-n", 2)
    assert status == 2 and "OPENAI_API_BASE" in said and "not named" in said


def test_a_model_edited_by_hand_gets_no_key_and_every_output_names_its_server(servers, project):
    project.ok("judge", "--model", "llama-3", "--api-base", servers.own.url)
    project.edit("llama-3", "openai/gpt-5-mini")
    project.ok("judge")
    assert keys(servers.own) == {"none"}
    project.wave(6)
    project.ok("report", "--paper", "paper")
    names = ("reports/report.html", "paper/judgekit-methods.md", "paper/judgekit-table-judges.md")
    written = [(project.root / name).read_text(encoding="utf-8").replace("\\", "") for name in names]
    commands = (["validate"], ["gate"], ["estimate"], ["gate", "--json"], ["gate", "--markdown"])
    for text in [*written, *(project.run(*words)[1].replace("\\", "") for words in commands)]:
        assert servers.own.url.split("/")[2] in text or "gpt-5-mini" not in text, text
    assert "tiny-local" in written[1]


@pytest.mark.parametrize("extra", ["", "panel = true", 'signal = ["openai/gpt-5"]'])
def test_a_server_for_models_of_several_providers_is_named_for_none(servers, tmp_path, extra):
    project = Project(tmp_path, table(3), SETTINGS)
    project.edit('positive = "pass"', f'positive = "pass"\n{extra}')
    second = [] if "signal" in extra else ["--model", "openai/gpt-5"]
    project.ok("judge", "--model", "llama-3", *second, "--api-base", servers.own.url)
    assert {call.body["model"] for call in servers.own.calls} == {"llama-3", "gpt-5"}
    assert keys(servers.own) == {"none"}


def test_the_environment_names_a_server_for_any_model(servers):
    judged(step_for(servers.provider, model="llama-3"), numbered(1))
    assert keys(servers.provider) == {KEY}


def test_a_publishers_name_is_no_provider(servers, project):
    project.ok("judge", "--model", "made-up-lab/tiny", "--api-base", servers.own.url)
    assert keys(servers.own) == {"none"}


@pytest.mark.parametrize("provider", ["anthropic", "hosted_vllm", "litellm_proxy", "lm_studio", "llamafile"])
def test_a_saved_server_gets_no_providers_key(servers, monkeypatch, provider):
    for variable in (f"{provider.upper()}_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(variable, "made-up-other-key")
    servers.own.script = lambda call: {"reason": "", "verdict": "yes"}
    address = servers.own.url.removesuffix("/v1" if provider == "anthropic" else "")
    judged(step_for(model=f"{provider}/claude-haiku-4-5", api_base=address), numbered(1))
    assert keys(servers.own) == {"none"}


def test_a_provider_without_its_own_key_is_not_sent_openais(servers, monkeypatch):
    monkeypatch.setenv("LITELLM_PROXY_API_BASE", servers.own.url)
    monkeypatch.setenv("DEEPINFRA_API_BASE", servers.own.url)
    for model in ("litellm_proxy/mock", "deepinfra/mock"):
        judged(step_for(model=model), numbered(1))
        assert keys(servers.own) == {"none"}
    monkeypatch.setenv("DEEPINFRA_API_KEY", "made-up-other-key")
    judged(step_for(model="deepinfra/mock"), numbered(1))
    assert keys(servers.own) == {"made-up-other-key"}


def test_what_could_carry_a_key_elsewhere_is_refused_before_any_call(servers):
    url = servers.own.url
    for keys_of_step, way_out in (
        ({"model": "azure/mock", "api_base": url}, "AZURE_API_BASE"),
        ({"model": "lm_studio/mock"}, "LM_STUDIO_API_BASE"),
        ({"model": "openai/mock", "settings": {"azure_endpoint": url}}, "settings.azure_endpoint"),
        ({"model": "openai/mock", "api_base": url, "keys_of": ["openai"]}, 'no setting "keys_of"'),
    ):
        with pytest.raises(InputError, match=way_out):
            judged(step_for(**keys_of_step), numbered(1))
    assert not servers.own.calls and not servers.provider.calls


def test_a_batch_carries_no_key_to_a_saved_server(servers):
    judged(step_for(servers.own), numbered(1), batch=True)
    assert servers.own.uploaded_with == ["Bearer none"]


@pytest.mark.parametrize("remedy", [[], ["--report"]], ids=["claims", "report"])
def test_an_audit_sends_the_key_to_a_studys_server_only_if_it_is_given(servers, tmp_path, remedy):
    project = Project(tmp_path)
    project.ok("init")
    declared = f'[steps.claim-support]\nmodel = "openai/mock"\napi_base = "{servers.own.url}"'
    project.edit("[steps.claim-support]", declared)
    audit = ["audit", SESSION, "--model", "openai/mock", *remedy]
    project.run(*audit)
    assert keys(servers.own) == {"none"}
    project.run(*audit, "--api-base", servers.own.url)
    assert keys(servers.own) == {KEY}


def test_a_saved_label_studio_gets_the_token_only_once_it_is_given(servers, project, monkeypatch):
    monkeypatch.delenv("LABEL_STUDIO_URL", raising=False)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "made-up-token")
    project.ok("sample", "-n", 4)
    project.edit("[metrics.", f'[studio]\nurl = "{servers.own.url}"\n\n[metrics.')
    for verb in ("push", "pull"):
        assert "was not sent" in project.run(verb)[1]
    # The mock is no Label Studio, which a command finds out once it has reached it.
    for words in (["--url", servers.own.url], []):
        assert "does not answer as Label Studio" in project.run("pull", *words)[1]
