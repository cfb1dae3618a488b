import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgekit.judging.evidence import ShownAction, parse, render
from judgekit.judging.masking import mask
from tests.judging.made_up import secrets


@pytest.mark.parametrize("kind", secrets())
def test_a_secret_is_masked_as_it_is_in_evidence_and_in_json(kind):
    for seed in range(20):
        secret, text = secrets(seed)[kind]
        evidence = render([ShownAction("a1", "command", "Bash", "cat é", "ok", output=f"{text}\n3 passed")])
        for shown in (text, evidence, json.dumps({"output": text})):
            masked = mask(shown)
            assert secret[-8:] not in masked and secret[:10] not in masked
            assert mask(masked) == masked
        assert parse(mask(evidence))[0].output.endswith("\n3 passed")


@pytest.mark.parametrize(
    "text",
    [
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8 (HEAD -> main)",
        "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
        "/home/ann/src/auth/token_store.py:41: AssertionError",
        "tests/test_auth.py::test_password_reset_token_expires_after_24h PASSED",
        "--- PASS: TestRefreshToken/expired_token_v2 (0.01s)",
        "TestSyncRefusesToPushWhenTheRemoteHasMovedOnAndNoForceFlagIsSet2",
        "test auth::token::tests::refresh_v2_after_401 ... ok",
        "FAILED tests/test_auth.py::TestPassword::test_reset_404",
        "session 55721d05-d8ed-4112-bfc4-6530c14ca504 resumed",
        'password = request.form["password"]',
        "token = self.tokenizer.next_token",
        "  password: string;",
        "API_KEY=${OPENAI_API_KEY}",
        'api_key = os.environ.get("KEY")',
        "GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}",
        "max_token: 20000000",
        "PWD=/home/ann/project2024",
        "private_key: ~/.ssh/id_ed25519",
        "branch sk-learn-upgrade-for-the-ranking-model",
        "see http://localhost:8080/users/@ann",
        "mkdir -p build/output2024 && ssh -p 22 host && docker run -p 80:80 nginx",
        "docker run --name mysql -p3306:3306 mysql:8",
        "mysql -u root -P3306 -p shop && cp -pr one two",
        "find /var/lib/mysql -printf %s; find mysql -print",
        "sshpass -e ssh -p 2222 host",
        'docker login -u ann -p "$TOKEN"; redis-cli -p 6379 -a ${PASS}',
        "docker login --password-stdin\ndocker run -p 8080:80 app",
        "curl -u ann:$PASS localhost | docker run -u 1000:1000 app",
        "Set-Cookie: theme=dark; Path=/account/settings; Domain=app.example.com",
        "The password is incorrect. Reset the password afterwards! The password field’s label",
        "I moved the password to `config/db2.yaml`, and the password to `settings_v2.py`.",
        "I changed the password to `DB_PASSWORD`, and pass the password to BCryptPasswordEncoder.",
        "The password is base64-encoded, the password is argon2id, see password test_reset_404",
        "Fix the password 9fceb02 and send the password to ann@example.com",
    ],
)
def test_paths_test_names_hashes_and_code_survive(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("/usr/bin/mysqldump -u root \\\n  -p{} shop", "root"),
        ('curl -su "ann:{}" localhost', "open sesame"),
        ('{{"Cookie": "a=1; sid={}; b=2"}}', "1234567890"),
        ("The password for the admin user is {}, I think.", "Summer2024!"),
        ("Its password was set to **{}**.", "hunter2"),
        ("Log in with password {} now", "kQzXvbRTwmPLaj"),
    ],
)
def test_only_the_password_goes_from_a_command_a_header_or_a_sentence(text, secret):
    assert mask(text.format(secret)) == text.format("[secret]")


def test_a_secret_known_by_its_name_is_masked_where_it_stands_alone():
    secret, text = secrets()["key with no format"]
    assert mask(f"{text}\necho {secret}") == "export WEATHER_API_KEY=[secret]\necho [secret]"


def test_the_edges_of_a_private_key_do_not_swallow_the_actions_between_them():
    edge = "-----{} RSA PRIVATE KEY-----"
    outputs = (edge.format("BEGIN"), "ok  example.com/app 0.41s " * 5, edge.format("END"))
    evidence = render(
        ShownAction(f"a{at}", "command", "Bash", "run", "ok", output=each) for at, each in enumerate(outputs)
    )
    assert mask(evidence) == evidence


@given(st.text(), st.sampled_from(sorted(secrets())))
def test_no_text_around_a_secret_hides_it(noise, kind):
    secret, text = secrets()[kind]
    assert secret not in mask(f"\ufeff{noise}\0\ud800\n{text}\n{noise}")
