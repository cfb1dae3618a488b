"""A Label Studio server, through its SDK. What goes wrong comes out as an InputError."""

import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import accumulate, groupby, islice
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx
import msgspec
from label_studio_sdk import LabelStudio
from label_studio_sdk.core.api_error import ApiError
from label_studio_sdk.core.parse_error import ParsingError

from judgekit.errors import InputError
from judgekit.labeling.studio.local import URL_VARIABLE, LocalServer
from judgekit.labeling.studio.snapshot import ListedTask, Project, ServerTask, handles_of
from judgekit.messages import command, option

T = TypeVar("T", Project, ListedTask, ServerTask)
TaskData = dict[str, str]
TOKEN_VARIABLE = "LABEL_STUDIO_API_KEY"
_BATCH_BYTES = 50_000_000
"""A quarter of what the server takes in one request."""
_PAGE = 2000
_TIMEOUT = httpx.Timeout(600, connect=10)
_THROTTLED_TRIES = 8
_POLL_SECONDS = 0.5
JOB_SECONDS = 600
"""How long an import or an export in the background may take."""
SILENT_IMPORT_SECONDS = 20
"""How long to wait for more tasks to arrive, where the server does not say how an import is going."""
_PROJECT_PAGE = re.compile(r"/projects(/\d+(/(data|settings|dashboard|members|review)(/.*)?)?)?$")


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
        return self._list(project, ListedTask, include=",".join(ListedTask.__struct_fields__))

    def _list(self, project: Project, kind: type[T], **options: str) -> list[T]:
        pages = self.sdk.tasks.list(project=project.id, page_size=_PAGE, **options)
        return _all(pages, pages.response.total, kind)

    def count(self, project: Project) -> int:
        return int(self.sdk.tasks.list(project=project.id, page_size=1, include="id").response.total)

    def add(self, project: Project, singles: list[TaskData], doubles: list[TaskData]) -> None:
        """Import tasks for one rater and tasks for two.

        Setting one task's raters takes a request, and an import gives every task the project's number. So
        that is raised between two imports, which leaves the singles alone provided that a double is there.
        Lowering it again takes every earlier task back to one rater, and opens those that were closed.
        """
        if (project.maximum_annotations or 1) > 1:
            self.sdk.projects.update(project.id, maximum_annotations=1)
        ids = self._import(project, [*singles, *doubles[:1]])
        if doubles:
            self.serve(ids[-1] if ids else self.tasks(project)[-1].id, 2)
            self.sdk.projects.update(project.id, maximum_annotations=2)
        self._import(project, doubles[1:])

    def _import(self, project: Project, data: list[TaskData]) -> list[int]:
        """Import tasks, and return once they are there. Only Community gives their ids."""
        ids: list[int] = []
        sizes = accumulate(sum(map(len, each.values())) for each in data)
        for _, batch in groupby(zip(sizes, data, strict=True), key=lambda pair: pair[0] // _BATCH_BYTES):
            request, before = [{"data": each} for _, each in batch], self.count(project)
            done = self.sdk.projects.import_tasks(project.id, request=request, return_task_ids=True)
            if done.task_count is None:
                self._await_import(project, done.import_, before + len(request))
            ids += getattr(done, "task_ids", None) or []
        return ids

    def _await_import(self, project: Project, job: int | None, expected: int) -> None:
        """Wait for an import in the background, whose failure shows only in its status or in the count."""
        cause = ""
        with _unless_absent():
            ended = _finished(lambda: self.sdk.projects.imports.get(project.id, job)) if job else None
            if ended and ended.status != "completed":
                cause = f"its import is {ended.status}: {str(ended.error or 'no cause given')[-300:]!r}"
        there, deadline = self.count(project), time.monotonic() + SILENT_IMPORT_SECONDS
        while not cause and there < expected and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            earlier, there = there, self.count(project)
            if there > earlier:
                deadline = time.monotonic() + SILENT_IMPORT_SECONDS
        if cause or there < expected:
            raise InputError(
                f"Label Studio at {self.url} did not take in {max(expected - there, 0):,} of the tasks "
                f"({cause or 'its import failed, or is still waiting'}). Ask its administrator if this "
                f"lasts. `{command('push')}` sends what is missing."
            )

    def serve(self, task: int, raters: int, finished: bool = False) -> None:
        """Have a task served until this many raters have answered it, or no longer if it is `finished`."""
        self.sdk.tasks.update(str(task), overlap=raters, is_labeled=finished)

    def snapshot(self, project: Project) -> list[ServerTask]:
        """Download every task of the project with its annotations, in the first way that the server has."""
        exports = self.sdk.projects.exports
        with _unless_absent():  # Enterprise has no direct export
            return _decoded(exports.download_sync(project.id, export_type="JSON", download_all_tasks=True))
        with _unless_absent():
            job = exports.create(project.id).id
            try:
                status = _finished(lambda: exports.get(project.id, job)).status
                if status != "completed":
                    raise ApiError(status_code=500, body=f"its export is {status}")
                return _decoded(exports.download(project.id, job, export_type="JSON"))
            finally:
                with suppress(ApiError):
                    exports.delete(project.id, job)
        return self._list(project, ServerTask, fields="all")

    def handles(self) -> dict[int, str]:
        """Name the rater of each account."""
        return handles_of({user.id: user.username or user.email for user in self.sdk.users.list()})


def _decoded(chunks: Iterable[bytes]) -> list[ServerTask]:
    return msgspec.json.decode(b"".join(chunks), type=list[ServerTask])


@contextmanager
def _unless_absent() -> Iterator[None]:
    """Leave the block if this edition of Label Studio lacks what it asks for."""
    try:
        yield
    except ApiError as error:
        if error.status_code != 404:
            raise


def _finished(fetch: Callable[[], Any]) -> Any:
    """Fetch a job in the background until it has ended or the time is up, and return its last state."""
    deadline = time.monotonic() + JOB_SECONDS
    while (job := fetch()).status not in ("completed", "failed") and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    return job


def _all(pages: Iterable[Any], count: int, kind: type[T]) -> list[T]:
    """Read `count` entries, in order of id. The SDK alone would take any 404 for the end of the list."""
    found = list(islice(pages, count))
    if len(found) < count:
        raise ApiError(status_code=409, body="its list changed while it was being read")
    entries = [msgspec.convert(each.model_dump(exclude_unset=True, warnings=False), kind) for each in found]
    return sorted(entries, key=lambda each: each.id)


def choose(
    url: str | None, own: LocalServer | None, saved_url: str, is_named: Callable[[str], bool]
) -> AbstractContextManager[Server]:
    """Connect to the server given, or else to the local one, the environment's, or the saved one.

    The saved address may be anyone's, so it gets the token only if `is_named` says that the user named it.
    """
    url = url or (own and own.url) or os.environ.get(URL_VARIABLE)
    if not url and saved_url and not (is_named(saved_url) or is_named(_address(saved_url))):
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
    url = _root(url)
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
    return f"{parts.scheme}://{parts.netloc}{_PROJECT_PAGE.sub('', parts.path.rstrip('/'))}"


def _root(url: str) -> str:
    """Return a server's address. A final /projects is its list of projects, unless the API is below it."""
    address, whole = _address(url), url.strip().rstrip("/")
    if whole == f"{address}/projects":
        with suppress(ApiError, httpx.HTTPError, httpx.InvalidURL), _client(url) as web:
            web.event_hooks = {}
            answer = web.get(f"{whole}/api/projects/", timeout=10)
            if answer.status_code == 401 and "json" in answer.headers.get("Content-Type", ""):
                return whole
    return address


def _check(response: httpx.Response) -> None:
    """Raise for any failure: the SDK's exchange of a personal token expects JSON even in an error."""
    if not response.is_success:
        body = response.read().decode(errors="replace")
        raise ApiError(status_code=response.status_code, headers=dict(response.headers), body=body)


class _PatientClient(httpx.Client):
    """A client that waits out a rate limit. A throttled request did nothing, so even an import may repeat."""

    def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        for attempt in range(1, _THROTTLED_TRIES):
            try:
                return super().send(request, **options)
            except ApiError as error:
                if error.status_code != 429:
                    raise
                asked = (error.headers or {}).get("retry-after", "")
                time.sleep(min(int(asked), 60) if asked.isdecimal() else attempt)
        return super().send(request, **options)


def _client(url: str) -> httpx.Client:
    # A proxy would see the token, and cannot reach this machine's own server.
    direct = urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")
    return _PatientClient(timeout=_TIMEOUT, trust_env=not direct, event_hooks={"response": [_check]})


@contextmanager
def connect(url: str, token: str) -> Iterator[Server]:
    """Open a connection, and turn whatever fails within the block into an InputError."""
    wrong_token = (
        f"Label Studio at {url} refused the token. Make one under Account & Settings there (a personal "
        f"access token, or a legacy one if they are switched on), and put it in {TOKEN_VARIABLE}."
    )
    if not (token.isascii() and token.isprintable()):
        raise InputError(wrong_token)
    try:
        with _client(url) as web:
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
        said = repr(str(getattr(error, "body", ""))[:300])
        if status == 401:
            raise InputError(wrong_token) from None
        if status == 403:
            raise InputError(
                f"Label Studio at {url} does not let this account do that (HTTP 403: {said}). Its role must "
                "allow making projects, importing, exporting and listing users: ask an administrator."
            ) from None
        if status < 400 or status in (404, 405):
            raise InputError(
                f"{url} does not answer as Label Studio does (HTTP {status}). Check the address: it is the "
                "one in your browser, up to the last /projects."
            ) from None
        raise InputError(
            f"Label Studio at {url} answered HTTP {status}: {said}. "
            "Nothing is lost. Run the command again, and see the server's log if this lasts."
        ) from None
