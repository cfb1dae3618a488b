"""A Label Studio server, through its SDK. What goes wrong comes out as an InputError."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import accumulate, groupby, islice
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx
import msgspec
from label_studio_sdk import LabelStudio
from label_studio_sdk.core.api_error import ApiError
from label_studio_sdk.core.parse_error import ParsingError

from judgekit.errors import InputError
from judgekit.labeling.log import handle
from judgekit.labeling.studio.local import LocalServer
from judgekit.labeling.studio.snapshot import ServerTask, TaskKeys
from judgekit.messages import command, option

T = TypeVar("T", "Project", "ListedTask")
TaskData = dict[str, str]
URL_VARIABLE = "LABEL_STUDIO_URL"
TOKEN_VARIABLE = "LABEL_STUDIO_API_KEY"
_BATCH_BYTES = 50_000_000
"""A quarter of what the server takes in one request."""
_PAGE = 2000
_TIMEOUT = httpx.Timeout(600, connect=10)


class ListedTask(msgspec.Struct):
    """A task without its annotations."""

    id: int
    data: TaskKeys
    overlap: int
    total_annotations: int
    cancelled_annotations: int


class Project(msgspec.Struct):
    """A project's settings. The fields have Label Studio's names."""

    id: int
    title: str | None
    maximum_annotations: int | None
    """The number of raters that an imported task gets."""
    description: str | None
    label_config: str | None
    """It holds the project's key, as the description does, in case someone edits one of them."""


class Server:
    """A connection, with the requests of `push` and `pull` that are more than a plain call of its `sdk`."""

    def __init__(self, url: str, sdk: LabelStudio) -> None:
        self.url = url
        self.sdk: Any = sdk  # its generated types refuse a task's data, and make every field optional

    def projects(self) -> list[Project]:
        """List the projects that the token can see, oldest first."""
        # This is every command's first request, and the SDK takes for granted that it has met Label Studio.
        try:
            pages = self.sdk.projects.list(include=",".join(Project.__struct_fields__), page_size=100)
            count = int(pages.response.count)
        except (ValueError, TypeError, AttributeError):
            raise ApiError(status_code=200) from None
        return _all(pages, count, Project)

    def tasks(self, project: Project) -> list[ListedTask]:
        """List the project's tasks, oldest first."""
        fields = ",".join(ListedTask.__struct_fields__)
        pages = self.sdk.tasks.list(project=project.id, page_size=_PAGE, include=fields)
        return _all(pages, pages.response.total, ListedTask)

    def count(self, project: Project) -> int:
        return int(self.sdk.tasks.list(project=project.id, page_size=1, include="id").response.total)

    def add(self, project: Project, singles: list[TaskData], doubles: list[TaskData]) -> list[int]:
        """Import tasks for one rater and tasks for two. A server that imports in the background gives no ids.

        Setting one task's raters takes a request, and an import gives every task the project's number. So
        that is raised between two imports, which leaves the singles alone provided that a double is there.
        Lowering it again takes every earlier task back to one rater.
        """
        if (project.maximum_annotations or 1) > 1:
            self.sdk.projects.update(project.id, maximum_annotations=1)
        ids = self._import(project, [*singles, *doubles[:1]])
        if ids and doubles:
            self.set_raters(ids[-1], 2)
            self.sdk.projects.update(project.id, maximum_annotations=2)
        return ids + self._import(project, doubles[1:])

    def _import(self, project: Project, data: list[TaskData]) -> list[int]:
        ids: list[int] = []
        sizes = accumulate(sum(map(len, each.values())) for each in data)
        for _, batch in groupby(zip(sizes, data, strict=True), key=lambda pair: pair[0] // _BATCH_BYTES):
            request = [{"data": each} for _, each in batch]
            done = self.sdk.projects.import_tasks(project.id, request=request, return_task_ids=True)
            ids += getattr(done, "task_ids", None) or []
        return ids

    def set_raters(self, task: int, count: int) -> None:
        """Have a task served until this many raters have answered it."""
        self.sdk.tasks.update(str(task), overlap=count, is_labeled=False)

    def snapshot(self, project: Project) -> list[ServerTask]:
        """Download every task of the project with its annotations."""
        exports = self.sdk.projects.exports
        chunks = exports.download_sync(project.id, export_type="JSON", download_all_tasks=True)
        return msgspec.json.decode(b"".join(chunks), type=list[ServerTask])

    def handles(self) -> dict[int, str]:
        """Name each account by its user name, with no mail domain, and with its id if the name is taken."""
        handles: dict[int, str] = {}
        for user in sorted(self.sdk.users.list(), key=lambda user: user.id):
            try:
                name = handle((user.username or user.email or "").partition("@")[0][:40])
            except InputError:
                continue
            handles[user.id] = f"{name}-{user.id}" if name in handles.values() else name
        return handles


def _all(pages: Iterable[object], count: int, kind: type[T]) -> list[T]:
    """Read `count` entries, in order of id. The SDK alone would take any 404 for the end of the list."""
    found = list(islice(pages, count))
    if len(found) < count:
        raise ApiError(status_code=409, body="its list changed while it was being read")
    entries = [msgspec.convert(each, kind, from_attributes=True) for each in found]
    return sorted(entries, key=lambda each: each.id)


def choose(
    url: str | None, own: LocalServer | None, saved_url: str, is_named: Callable[[str], bool]
) -> AbstractContextManager[Server]:
    """Connect to the server given, or else to the local one, the environment's, or the saved one.

    The saved address may be anyone's, so it gets the token only if `is_named` says that the user named it.
    """
    url = url or (own and own.url) or os.environ.get(URL_VARIABLE)
    if not url and saved_url and not is_named(_address(saved_url)):
        raise InputError(
            f"judgekit.toml has a Label Studio that you have not named for your token, which was not sent. "
            f"If it is your team's, give {option('url', _address(saved_url))} once, or set {URL_VARIABLE}."
        )
    url = url or saved_url
    if not url:
        raise InputError(
            f"No Label Studio is running for this study. Start one with `{command('studio')}` and leave it "
            f"running, or name your team's with {option('url')} and put its token in {TOKEN_VARIABLE}. "
            f"`{command('label')}` needs no server."
        )
    url = _address(url)
    # The saved token goes to the server that it was made for, and nowhere else.
    token = own.login.token if own and url == own.url else os.environ.get(TOKEN_VARIABLE, "").strip()
    if not token:
        raise InputError(
            f"Label Studio at {url} needs a token. Make one under Account & Settings there, and put it in "
            f"the environment variable {TOKEN_VARIABLE}."
        )
    return connect(url, token)


def _address(url: str) -> str:
    """Return a server's address, from the address of any of its pages."""
    try:
        parts = urlsplit(url.strip())
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if "@" in url:
        raise InputError(f"Label Studio's address must hold no login. Put the token in {TOKEN_VARIABLE}.")
    if not sound:
        raise InputError(f"{url!r} is not Label Studio's address. Write it as https://studio.example.org.")
    return f"{parts.scheme}://{parts.netloc}{parts.path.partition('/projects')[0].rstrip('/')}"


def _check(response: httpx.Response) -> None:
    """Raise for any failure: the SDK's exchange of a personal token expects JSON even in an error."""
    if not response.is_success:
        raise ApiError(status_code=response.status_code, body=response.read().decode(errors="replace"))


@contextmanager
def connect(url: str, token: str) -> Iterator[Server]:
    """Open a connection, and turn whatever fails within the block into an InputError."""
    wrong_token = (
        f"Label Studio at {url} refused the token. Make one under Account & Settings there (a personal "
        f"access token, or a legacy one if they are switched on), and put it in {TOKEN_VARIABLE}."
    )
    if not (token.isascii() and token.isprintable()):
        raise InputError(wrong_token)
    # A proxy would see the token, and cannot reach this machine's own server.
    direct = urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")
    try:
        with httpx.Client(timeout=_TIMEOUT, trust_env=not direct, event_hooks={"response": [_check]}) as web:
            # A repeated import makes duplicates, so the SDK must not retry one.
            sdk = LabelStudio(base_url=url, api_key=token, httpx_client=web, timeout=600, max_retries=0)
            yield Server(url, sdk)
    except httpx.TransportError as error:
        raise InputError(
            f"Label Studio at {url} does not answer ({error or type(error).__name__}). Check that it is "
            "running and that this is its address, then run the command again: nothing is lost."
        ) from None
    except (ApiError, ParsingError, msgspec.DecodeError, httpx.HTTPError, httpx.InvalidURL) as error:
        status = getattr(error, "status_code", None) or 200
        if status in (401, 403):
            raise InputError(wrong_token) from None
        if status < 400 or status in (404, 405):
            raise InputError(
                f"{url} does not answer as Label Studio does (HTTP {status}). Check the address: it is the "
                "one in your browser, up to /projects."
            ) from None
        raise InputError(
            f"Label Studio at {url} answered HTTP {status}: {str(getattr(error, 'body', ''))[:300]!r}. "
            "Nothing is lost. Run the command again, and see the server's log if this lasts."
        ) from None
