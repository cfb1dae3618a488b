"""The program that serves Label Studio on loopback.

`local.start` runs this file in the server's own environment, where judgekit cannot be imported.
Label Studio's own command is not used: it takes secrets as arguments, moves to another port without saying
which, and lets every user read and change every answer.
"""

import gc
import json
import logging
import os
import secrets
import sys
import threading
from argparse import Namespace
from pathlib import Path
from typing import Any


def _end_with_parent(pipe: int) -> None:
    """Exit when the pipe closes, which it does however judgekit ends, so no server is left behind."""
    os.read(pipe, 1)
    os._exit(0)


def _take_pipe() -> int:
    """Move the pipe off stdin. On Windows, loading numpy's libraries waits for any read of stdin to end."""
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    return pipe


def _create_tables() -> None:
    """Make a new database straight from the models. Replaying the 400 migrations takes 15 s longer."""
    from django.apps import apps
    from django.db import connection
    from django.db.migrations.loader import MigrationLoader
    from django.db.migrations.recorder import MigrationRecorder

    if connection.introspection.table_names():
        return
    migrations, applied = MigrationLoader(None).disk_migrations, MigrationRecorder.Migration
    with connection.schema_editor() as editor:  # one transaction, so a kill leaves no half-made database
        for model in (applied, *apps.get_models()):
            if model._meta.managed and not model._meta.proxy:
                editor.create_model(model)
        applied.objects.bulk_create(applied(app=app, name=name) for app, name in migrations)


def _first_account(folder: Path) -> Any:
    """Make the account of login.json, or bring it in step with that file."""
    from label_studio import server

    login = json.loads((folder / "login.json").read_text(encoding="utf-8"))
    options = Namespace(
        username=login["email"],
        password=login["password"],
        user_token=login["token"],
        quiet_mode=True,
        enable_legacy_api_token=True,
    )
    user = server._create_user(options, {})
    # A first start that was cut short, or a login file made anew, leaves the two out of step.
    type(user.auth_token).objects.filter(user=user).update(key=login["token"])
    if not user.check_password(login["password"]):
        user.set_password(login["password"])
    user.is_superuser = True
    user.save()
    return user


def main(folder: Path, port: int) -> None:
    """Set up the database and the first account, write address.json, and serve."""
    pipe = _take_pipe()
    gc.disable()  # the imports make millions of objects, and collecting them slows the start
    from label_studio import server

    server._setup_env()
    from django.conf import settings
    from django.core.servers import basehttp
    from django.core.wsgi import get_wsgi_application
    from django.urls import get_resolver

    get_resolver().check()  # loads every view, and with them some models that no app's own module has
    threading.Thread(target=_end_with_parent, args=[pipe], daemon=True).start()
    # judgekit reads the database while raters write to it, so a writer waits its turn and does not fail.
    settings.DATABASES["default"]["OPTIONS"].update(timeout=60, transaction_mode="IMMEDIATE")
    _create_tables()
    server._apply_database_migrations()
    user = _first_account(folder)

    sys.path.append(str(Path(__file__).parent))
    key = secrets.token_hex(16)
    settings.ENTRANCE_KEYS = {key: user}
    after_login = settings.MIDDLEWARE.index("jwt_auth.middleware.JWTAuthenticationMiddleware") + 1
    settings.MIDDLEWARE.insert(after_login, "guard.Guard")
    try:
        web = basehttp.ThreadedWSGIServer(("127.0.0.1", port), basehttp.WSGIRequestHandler)
    except OSError:
        web = basehttp.ThreadedWSGIServer(("127.0.0.1", 0), basehttp.WSGIRequestHandler)
    web.set_app(get_wsgi_application())
    logging.getLogger("django.server").setLevel(logging.WARNING)  # each page asks for news every second
    gc.freeze()
    gc.enable()
    url = f"http://127.0.0.1:{web.server_port}"
    address = {
        "url": url,
        "invitation": f"{url}/user/signup/?token={user.active_organization.token}",
        "entrance": f"{url}/judgekit/enter?key={key}",
    }
    (folder / "address.new").write_text(json.dumps(address), encoding="utf-8")
    (folder / "address.new").replace(folder / "address.json")
    web.serve_forever()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
