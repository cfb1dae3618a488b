"""The program that serves Label Studio on loopback.

`local.start` runs this file in the server's own environment.
Label Studio's own command is not used: it takes secrets as arguments, moves to another port without saying
which, and fetches tips from the internet with no switch to stop it.
"""

import gc
import json
import os
import sys
import threading
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from wsgiref.types import StartResponse, WSGIEnvironment

_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"


def _end_with_parent() -> None:
    """Exit when the pipe closes, which it does however judgekit ends, so no server is left behind."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def main(folder: Path, port: int) -> None:
    """Set up the database and the first account, write address.json, and serve."""
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.disable()  # the migrations make millions of objects, and collecting them slows the first start
    from django.core.servers import basehttp
    from django.core.wsgi import get_wsgi_application
    from label_studio import server

    server._setup_env()
    server._apply_database_migrations()
    gc.enable()
    login = json.loads((folder / "login.json").read_text(encoding="utf-8"))
    user = server._create_user(
        Namespace(
            username=login["email"],
            password=login["password"],
            user_token=login["token"],
            quiet_mode=True,
            enable_legacy_api_token=True,
        ),
        {},
    )
    # A first start that was cut short, or a login file made anew, leaves the two out of step.
    type(user.auth_token).objects.filter(user=user).update(key=login["token"])
    if not user.check_password(login["password"]):
        user.set_password(login["password"])
        user.save()
    django = get_wsgi_application()

    def application(request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        if request["PATH_INFO"].startswith("/heidi-tips"):
            respond("404 Not Found", [("Content-Length", "0")])
            return []
        policy = ("Content-Security-Policy", _POLICY)
        body: Iterable[bytes] = django(request, lambda status, headers: respond(status, [*headers, policy]))
        return body

    try:
        web = basehttp.ThreadedWSGIServer(("127.0.0.1", port), basehttp.WSGIRequestHandler)
    except OSError:
        web = basehttp.ThreadedWSGIServer(("127.0.0.1", 0), basehttp.WSGIRequestHandler)
    web.set_app(application)
    url = f"http://127.0.0.1:{web.server_port}"
    address = {"url": url, "invitation": f"{url}/user/signup/?token={user.active_organization.token}"}
    (folder / "address.new").write_text(json.dumps(address), encoding="utf-8")
    (folder / "address.new").replace(folder / "address.json")
    web.serve_forever()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
