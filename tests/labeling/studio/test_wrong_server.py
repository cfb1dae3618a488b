"""An address that answers, but is not a working Label Studio."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import jwt
import pytest

PERSONAL = jwt.encode({"token_type": "refresh", "exp": 4_000_000_000}, "k" * 32)


@pytest.mark.parametrize("token", ["legacy", PERSONAL], ids=["legacy", "personal"])
@pytest.mark.parametrize(
    ("status", "body"),
    [(200, b"<html>Hello</html>"), (200, b"[]"), (200, b"{}"), (301, b""), (502, b"Bad gateway\x1b[2J")],
)
def test_any_other_answer_is_exit_2_with_the_address(lab, monkeypatch, token, status, body):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

    study = lab(size=1)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", token)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        try:
            done = study.run("push", "--url", url)
        finally:
            server.shutdown()
    assert (done.code, url in done.err, "\x1b" in done.err, token in done.err) == (2, True, False, False)
