"""A Label Studio of the study's own: on loopback, in its own environment, with its data in one folder."""

import os
import secrets
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout
from uv import find_uv_bin

from judgekit.drafts import replacing
from judgekit.errors import InputError
from judgekit.messages import command
from judgekit.results import view

# It needs another major version of `openai` than LiteLLM does, so the two cannot share an environment.
REQUIREMENT = "label-studio==1.23.2"
URL_VARIABLE = "LABEL_STUDIO_URL"
_NOTICE = "notice.json"
_SETTINGS = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "FEATURE_FLAGS_OFFLINE": "true",
    "DISABLE_SIGNUP_WITHOUT_LINK": "true",
    "ALLOWED_HOSTS": "127.0.0.1,localhost",
    "LOCAL_FILES_SERVING_ENABLED": "false",
    "DJANGO_DB": "sqlite",
    "DEBUG": "false",
    "HOST": "",
    "TASK_LOCK_TTL": "120",
    "CORS_ALLOW_ALL_ORIGINS": "false",
}
START_SECONDS = 1800
"""How long a start may take, which at first includes downloading 750 MB."""


class Login(msgspec.Struct, frozen=True):
    """The first account, as login.json holds it."""

    email: str
    password: str
    token: str
    version: int = 1

    def is_of(self, rater: str) -> bool:
        return self.email == _email(rater)


@dataclass(frozen=True)
class LocalServer:
    """A study's running Label Studio. Its repr gives the address and the login, but never the token."""

    url: str
    invitation: str
    """The only link through which another rater can sign up."""
    login: Login
    folder: Path
    entrance: str = ""
    """A link that logs the first rater in and shows their first item. It works once."""
    process: subprocess.Popen[bytes] | None = None
    """None if another program started it."""

    def __repr__(self) -> str:
        return str(view("labeling:local_server")(self))

    def check(self) -> None:
        """Raise InputError if the server has ended."""
        ended = self.process.poll() is not None if self.process else not running(self.folder)
        if ended:
            log = self.folder / "server.log"
            raise InputError(f"Label Studio ended: see {log}. Its data is kept; start it again.")

    def wait(self) -> None:
        """Wait for Ctrl-C. Raise InputError if the server ends first."""
        while True:
            self.check()
            time.sleep(1)

    def announce(self, left: int | None = None, closing: str | None = None) -> None:
        """Tell the raters about how many labels are left, or show a closing message in place of the items."""
        with replacing(self.folder / _NOTICE) as draft:
            draft.write_bytes(msgspec.json.encode({"left": left, "closing": closing}))


def running(folder: Path) -> LocalServer | None:
    """Find the server, if it is up. Its lock says so, since another program may have taken a stale port."""
    try:
        address = msgspec.json.decode((folder / "address.json").read_bytes(), type=dict[str, str])
        with FileLock(folder / "lock", timeout=0.1):
            return None
    except FileNotFoundError:
        return None
    except Timeout:
        login = msgspec.json.decode((folder / "login.json").read_bytes(), type=Login)
        return LocalServer(address["url"], address["invitation"], login, folder, address.get("entrance", ""))


@contextmanager
def start(folder: Path, rater: str, port: int) -> Iterator[LocalServer]:
    """Run the server until the block ends. `rater` gets the first login. A busy port is passed over."""
    delay = "…" if (folder / "data").exists() else ". If it is not installed yet, that takes a minute or two."
    print(f"Starting Label Studio{delay}", file=sys.stderr)
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    try:
        lock = FileLock(folder / "lock", timeout=1).acquire()
    except Timeout:
        raise InputError("This study's Label Studio has been started in another terminal.") from None
    with lock:
        (folder / "address.json").unlink(missing_ok=True)
        (folder / _NOTICE).unlink(missing_ok=True)
        _make_login(folder / "login.json", rater)
        process = _launch(folder.resolve(), port)
        deadline = time.monotonic() + START_SECONDS
        try:
            import_module("judgekit.labeling.studio.server")  # the SDK loads while the server starts
            while not ((folder / "address.json").exists() and (studio := running(folder))):
                if process.poll() is not None or time.monotonic() > deadline:
                    said = (folder / "server.log").read_text(encoding="utf-8", errors="replace").splitlines()
                    raise InputError(
                        f"Label Studio did not start. The end of {folder / 'server.log'}:\n  "
                        + "\n  ".join(said[-6:])
                        + f"\nIts first start needs the package index. `{command('label')}` needs no server."
                    )
                time.sleep(0.05)
            yield replace(studio, process=process)
        finally:
            (folder / "address.json").unlink(missing_ok=True)
            try:
                process.communicate(timeout=3)
            except subprocess.TimeoutExpired:  # uv is still installing, and does not watch the pipe
                process.terminate()
                process.wait()


def _email(rater: str) -> str:
    return f"{rater if rater.isascii() else 'rater'}@localhost"  # a browser takes no other address


def _make_login(path: Path, rater: str) -> None:
    if not path.exists():
        login = Login(_email(rater), secrets.token_hex(8), secrets.token_hex(20))
        with replacing(path) as draft:
            draft.touch(mode=0o600)
            draft.write_bytes(msgspec.json.encode(login))


def _launch(folder: Path, port: int) -> subprocess.Popen[bytes]:
    """Run serve.py with our settings, and with none of the user's that are meant for another Label Studio."""
    foreign = ("LABEL_STUDIO_", "HEARTEX_", "DJANGO_", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    data = folder / "data"
    settings = _SETTINGS | {"BASE_DATA_DIR": str(data), "DATABASE_NAME": str(data / "label_studio.sqlite3")}
    # -P keeps this folder's modules from shadowing the server's.
    script = ["python", "-P", str(Path(__file__).with_name("serve.py")), str(folder), str(port)]
    with (folder / "server.log").open("wb") as log:
        return subprocess.Popen(
            [find_uv_bin(), "tool", "run", "--python", ">=3.11,<3.14", "--from", REQUIREMENT, *script],
            env=inherited | {f"LABEL_STUDIO_{name}": value for name, value in settings.items()},
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
