import os
import re

import pytest

from judgekit.judging import pacing
from tests.judging.mock_providers import MockProviders


@pytest.fixture(autouse=True)
def _no_real_keys_and_short_waits(monkeypatch):
    for name in [name for name in os.environ if name.endswith("_API_KEY")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(pacing, "FIRST_WAIT", 0.002)


@pytest.fixture
def providers(monkeypatch):
    """Every provider, on loopback. The user's own accounts and proxies are out of sight."""
    for name in list(os.environ):
        if re.match(r"(?i)(aws|azure|google|vertex|anthropic|openai|gemini|ollama).*|.*_proxy$", name):
            monkeypatch.delenv(name)
    with MockProviders().running() as server:
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)
        yield server
    assert not server.strays
