"""The study's own Label Studio while people label: its labels reach the log, and the queue reaches it."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import msgspec

from judgekit.drafts import replacing
from judgekit.errors import InputError
from judgekit.labeling import stamps
from judgekit.labeling.log import LabelChanges, LabelSource
from judgekit.labeling.queue import Queue
from judgekit.labeling.results import Pushed
from judgekit.labeling.studio import local, sync
from judgekit.labeling.studio.database import Database
from judgekit.messages import command
from judgekit.study import settings
from judgekit.study.folder import StudyFolder
from judgekit.study.labels import queues, screens

_COLLECTED = "collected.json"
_WATCH_SECONDS = 0.2
_RETRY_SECONDS = 3
_CLOSING_SECONDS = 2
"""Every open page asks for news within this time."""


class _Collected(msgspec.Struct):
    """What has been taken from the server's database without a `pull`."""

    version: str = ""
    assumed: list[str] = []
    """The origins of labels that were taken for a person's, though no screen timed them. The next `pull`
    may name another source for them, as it could have if they had waited on the server."""

    @classmethod
    def read(cls, study: StudyFolder) -> "_Collected":
        try:
            return msgspec.json.decode((study.studio / _COLLECTED).read_bytes(), type=cls)
        except (FileNotFoundError, msgspec.DecodeError):
            return cls()

    def write(self, study: StudyFolder) -> None:
        with replacing(study.studio / _COLLECTED) as draft:
            draft.write_bytes(msgspec.json.encode(self))


def collect(study: StudyFolder, patience: float | None = None) -> None:
    """Add to the log what has changed in the server's database since the last time.

    With `patience`, raise TimeoutError if another command holds the study for that many seconds.
    """
    database = Database(study.studio)
    steps = [step for step in study.steps.values() if stamps.projects(study.annotation(step))]
    if not steps or not database.path.exists() or database.version() == _Collected.read(study).version:
        return
    with study.lock() if patience is None else study.try_lock(patience):
        collected, version = _Collected.read(study), database.version()
        drawn = [step for step in steps if study.waves(step)]
        for queue in (queue for step in drawn for queue in queues(study, step.name)):
            changes = sync.pull(queue, database) or LabelChanges()
            if changes.outcomes["source_unknown"]:
                said = "Some labels stay in Label Studio, as their account's last ones were not a person's."
                print(f"{said} Name their source: `{command('pull', source='human')}`.", file=sys.stderr)
            collected.assumed += [
                each.origin
                for each in changes.records
                if not each.seconds and each.event not in ("edited", "withdrawn")
            ]
        collected.version = version
        collected.write(study)


def catch_up(study: StudyFolder) -> None:
    """Collect before a command. Labels that cannot be collected stay on the server, and stop no command."""
    try:
        collect(study, patience=3)
    except TimeoutError:
        pass
    except (InputError, OSError) as error:
        print(f"Labels given in Label Studio may be missing from the log. {error}", file=sys.stderr)


def pull(
    study: StudyFolder, found: Iterable[Queue], source: LabelSource | None, only: str | None
) -> dict[str, LabelChanges | None]:
    """Pull from the server's database, whether or not the server runs. The caller holds the lock."""
    collected, pulled = _Collected.read(study), {}
    for queue in found:
        pulled[queue.step.name] = sync.pull(queue, Database(study.studio), source, only, {*collected.assumed})
        if not only:
            settled = {record.origin for record in queue.log.present()}
            collected.assumed = [origin for origin in collected.assumed if origin not in settled]
    collected.write(study)
    return pulled


@contextmanager
def serving(study: StudyFolder, rater: str, port: int) -> Iterator[local.LocalServer]:
    """Run the study's server, unless it is running already, and collect its labels when the block ends."""
    found = local.running(study.private / study.studio.name)
    try:
        with nullcontext(found) if found else local.start(study.studio, rater, port) as server:
            yield server
    finally:
        with suppress(InputError):  # settings that are being edited; the next command collects
            catch_up(StudyFolder(study.root))


class LiveStudio:
    """Keeps a running server and its study in step, for one step or for all that have a sample."""

    def __init__(self, root: Path, server: local.LocalServer, step: str | None = None) -> None:
        self.root, self.server, self.step = root, server, step
        self._database = Database(server.folder)
        self._study = StudyFolder(root)
        self._queues: list[Queue] = []
        self._setup: object = None
        """The state of the files from which the queues were made, which takes longer than all else."""

    def push(self) -> Pushed:
        """Collect the labels, and then make the server serve what is still open."""
        from judgekit.labeling.studio.server import connect

        setup = self._setup_state()
        if setup != self._setup:
            self._study = StudyFolder(self.root)
        with self._study.lock(), connect(self.server.url, self.server.login.token) as remote:
            collect(self._study)
            if setup != self._setup:
                self._queues, self._setup = screens(self._study, self.step), setup
            pushed = [each for queue in self._queues for each in sync.push(queue, remote, self._database)]
        return Pushed(queues=pushed, saved_url=False)

    def watch(self) -> Iterator[None]:
        """Push whenever the labels or the study change, and yield after each push. The first is at once.

        A study that cannot be pushed, as while its settings are being edited, is reported and tried again.
        Raise InputError if the server ends.
        """
        seen, reported = None, ""
        while True:
            self.server.check()
            state = self._state()
            if state == seen:
                time.sleep(_WATCH_SECONDS)
                continue
            try:
                self.push()
            except InputError as error:
                if str(error) != reported:
                    print(reported := str(error), file=sys.stderr)
                self._pause(state)
                continue
            seen, reported = state, ""
            yield

    def announce(self, left: int | None) -> None:
        """Tell the raters about how many labels are left in all, later waves included."""
        self.server.announce(left=left)

    def close(self, message: str) -> None:
        """Show the raters a closing message in place of the items, and give their pages time to fetch it."""
        self.server.announce(closing=message)
        time.sleep(_CLOSING_SECONDS)

    def _pause(self, state: object) -> None:
        """Wait until something changes, or it is time to try again."""
        deadline = time.monotonic() + _RETRY_SECONDS
        while time.monotonic() < deadline and self._state() == state:
            time.sleep(_WATCH_SECONDS)

    def _state(self) -> object:
        logs = [*self.root.glob("annotation/*/labels/*"), *self.root.glob("annotation/*/carried-over.jsonl")]
        return self._setup_state(), _stats(logs), self._database.version(), self._database.handles()

    def _setup_state(self) -> object:
        codebooks = [self.root / step.codebook for step in self._study.steps.values() if step.codebook]
        patterns = (settings.FILE, "samples/*/*", "reports/ledger.jsonl", "annotation/*/blind-verdicts.jsonl")
        return _stats([*codebooks, *(path for pattern in patterns for path in self.root.glob(pattern))])


def _stats(paths: Iterable[Path]) -> dict[Path, tuple[int, int]]:
    """Return each file's time and size."""
    found = {}
    for path in paths:
        with suppress(FileNotFoundError):
            status = path.stat()
            found[path] = status.st_mtime_ns, status.st_size
    return found
