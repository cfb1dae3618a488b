"""A mock model at one fixed address, which a fingerprint needs, without a fixed port that may be busy."""

import socket
from contextlib import contextmanager
from unittest import mock
from urllib.parse import urlsplit

from judgekit.judging.client import litellm
from tests.judging.mock_model import MockModel

API_BASE = "http://127.0.0.1:47110/v1"


@contextmanager
def model_at_api_base(script):
    """Serve the script on a free port, and lead this process's connections to API_BASE there."""
    with MockModel(script) as server:
        named, real = (("127.0.0.1", urlsplit(url).port) for url in (API_BASE, server.url))
        connect = socket.socket.connect

        def redirected(self, address):
            return connect(self, real if address == named else address)

        litellm()  # first, or the variables that keep it offline would go when the patch ends
        with (
            mock.patch.object(socket.socket, "connect", redirected),
            mock.patch.dict("os.environ", OPENAI_API_KEY="none", no_proxy="127.0.0.1"),
        ):
            yield server
