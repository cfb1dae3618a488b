"""Small studies, and the one real Label Studio server of a test run."""

import shutil
import signal
import socket
import subprocess
import sys
from types import SimpleNamespace

import pytest

from judgekit.labeling.studio import local
from tests.labeling.lab import Lab, Remote


@pytest.fixture
def lab(tmp_path, monkeypatch):
    for name in ("LABEL_STUDIO_URL", "LABEL_STUDIO_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    return lambda name="study", **options: Lab(tmp_path / name, **options)


@pytest.fixture(scope="session")
def studio(tmp_path_factory):
    """`judgekit studio`, started on a busy port. Tests that use it are in the xdist group "studio"."""
    from label_studio_sdk import LabelStudio

    home = Lab(tmp_path_factory.mktemp("studio"))
    folder = home.root / ".judgekit" / "studio"
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        command = [
            sys.executable,
            "-m",
            "judgekit",
            "studio",
            "--no-draw",
            "--rater",
            "ann",
            "--port",
            str(port),
        ]
        with subprocess.Popen(command, cwd=home.root, stdout=subprocess.PIPE, encoding="utf-8") as process:
            try:
                printed = "".join(process.stdout.readline() for _ in range(6))
                up = local.running(folder)
                assert up, printed
                sdk = LabelStudio(base_url=up.url, api_key=up.login.token, timeout=120)
                bob = sdk.users.create(username="bob", email="robert.b@example.org").id
                env = {"LABEL_STUDIO_URL": up.url, "LABEL_STUDIO_API_KEY": up.login.token}
                yield SimpleNamespace(
                    **vars(up),
                    sdk=sdk,
                    env=env,
                    home=home,
                    printed=printed,
                    busy=port,
                    bob=bob,
                    personal=sdk.tokens.create().token,
                )
            finally:
                process.send_signal(signal.SIGTERM)
    assert process.returncode == 0
    assert local.running(folder) is None
    socket.create_server(("127.0.0.1", int(up.url.rpartition(":")[2]))).close()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("no chromium on PATH")
    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=chromium, args=[offline, "--disable-gpu"])


@pytest.fixture
def remote(studio, lab, monkeypatch):
    """Points `push` and `pull` at the server. `remote(push's output)` gives the project."""
    for name, value in studio.env.items():
        monkeypatch.setenv(name, value)
    return lambda printed, purpose="label": Remote(studio.sdk, printed, purpose)
