"""Tasks to Label Studio and labels back. Both compare whole states, so either can be cut short and rerun."""

import secrets
from collections import Counter
from dataclasses import replace

import msgspec

from judgekit.drafts import replacing
from judgekit.items import digest
from judgekit.labeling import lines, stamps
from judgekit.labeling.log import LabelChanges, LabelSource, Resolved
from judgekit.labeling.queue import Queue
from judgekit.labeling.results import PushedQueue
from judgekit.labeling.stamps import ProjectRecord, Stamp
from judgekit.labeling.studio.screen import Screen
from judgekit.labeling.studio.server import Project, Server
from judgekit.labeling.studio.snapshot import SnapshotReader, task_of

_CLOSED = "closed: "
_TITLE = 50
_ADVICE = 'Start with "Label All Tasks": an opened row shows others\' labels.'


def _projects(queue: Queue, server: Server) -> dict[ProjectRecord, Project | None]:
    """Pair each project that was ever made with its settings on this server, if it is there."""
    made = stamps.projects(queue.log.folder)
    there = [(f"{one.description} {one.label_config}", one) for one in server.projects()]
    return {each: next((one for text, one in there if each.key in text), None) for each in made}


def push(queue: Queue, server: Server) -> list[PushedQueue]:
    """Send the open tasks that the server lacks, and the disagreements to a queue of their own.

    A project keeps one screen and one codebook for life, so that we know what its raters were told.
    """
    projects, resolved, done = _projects(queue, server), queue.resolve(), []
    for purpose in ("label", "adjudicate"):
        screen = Screen(replace(queue, adjudicate=purpose != "label"))
        wanted = screen.queue.wanted(resolved)
        ours = {made: one for made, one in projects.items() if one and made.purpose == purpose}
        if not (wanted or ours):
            continue
        version = digest(screen.config, queue.hash)
        for made, one in ours.items():
            title = (one.title or "").removeprefix(_CLOSED)
            if made.screen != version:
                title = (_CLOSED + title)[:_TITLE]
            if title != (one.title or ""):
                server.sdk.projects.update(one.id, title=title)
        current = [(made, one) for made, one in ours.items() if made.screen == version]
        if current or wanted:
            made, project = current[0] if current else _create(screen, server, purpose, version)
            sent = _send(screen, server, made, project, resolved)
            # This address serves one task after another, and hides other raters' labels.
            link = f"{server.url}/projects/{project.id}/data?labeling=1"
            done.append(PushedQueue(queue.step.name, purpose, link, sent, len(wanted) - sent))
    return done


def _create(screen: Screen, server: Server, purpose: str, version: str) -> tuple[ProjectRecord, Project]:
    """Make a project that shows its instructions first, and no predictions."""
    queue, made = screen.queue, ProjectRecord(secrets.token_hex(6), purpose, version)
    lines.append(queue.log.folder / stamps.PROJECTS, [made])
    with replacing(queue.log.folder / f"{purpose}.xml") as draft:
        draft.write_bytes(screen.config.encode())
    project = server.sdk.projects.create(
        title=f"{purpose}: {queue.step.name}"[:_TITLE],
        description=f"{_ADVICE} (judgekit {made.key})",
        label_config=screen.config.replace('className="jk"', f'className="jk jk-{made.key}"', 1),
        expert_instruction=screen.instructions,
        show_instruction=True,
        show_collab_predictions=False,
    )
    return made, msgspec.convert(project, Project, from_attributes=True)


def _send(
    screen: Screen, server: Server, made: ProjectRecord, project: Project, resolved: dict[str, Resolved]
) -> int:
    """Add the wanted tasks that the project lacks, and give each its raters. Return how many were added."""
    queue = screen.queue
    wanted = queue.wanted(resolved)
    there, raters = _tidy(queue, server, project)
    missing = sorted((item for item in wanted if item not in there), key=lambda item: wanted[item] > 1)
    data = [
        {"item_id": item}
        | screen.data(queue.view(item, resolved))
        | {stamps.COLUMN: str(Stamp(made.key, made.purpose, *queue.hashes(item), queue.log.folder.name))}
        for item in missing
    ]
    if data:
        singles = sum(wanted[item] == 1 for item in missing)
        ids = server.add(project, data[:singles], data[singles:])
        if len(ids) == len(data) == server.count(project) - len(raters):
            there |= zip(missing, ids, strict=True)
            raters = dict.fromkeys([*raters, *ids], 1) | dict.fromkeys(ids[singles:], 2)
        else:  # an import that was cut short can land after ours has begun
            there, raters = _tidy(queue, server, project)

    # The server counts every annotation towards a task's raters, even one that does not count here.
    firsts = {record.origin: record for record in reversed(queue.log.present())}
    answered = [each for each in firsts.values() if each.event not in ("withdrawn", "skip")]
    taken = Counter(task for task, _ in {(task_of(each), each.rater) for each in answered})
    for item, task in there.items():
        needed = wanted.get(item, 0) + taken[made.key, task]
        if item in wanted and needed > raters[task]:
            server.set_raters(task, needed)
    return len(missing)


def _tidy(queue: Queue, server: Server, project: Project) -> tuple[dict[str, int], dict[int, int]]:
    """Delete untouched copies and old texts. Return each item's task, and each task's number of raters."""
    there: dict[str, int] = {}
    tasks = server.tasks(project)
    raters = {task.id: task.overlap for task in tasks}
    touched = {task.id for task in tasks if task.total_annotations or task.cancelled_annotations}
    for task in sorted(tasks, key=lambda task: task.id not in touched):
        item, stamp = str(task.data.item_id), Stamp.parse(task.data.judgekit)
        if not stamp or item not in queue.tasks:
            continue
        old = stamp.shown != queue.tasks[item].shown
        if task.id not in touched and (old or item in there):
            server.sdk.tasks.delete(str(task.id))
            del raters[task.id]
        elif not (old and queue.pinned):
            there.setdefault(item, task.id)
    return there, raters


def pull(
    queue: Queue, server: Server, source: LabelSource | None = None, only: str | None = None
) -> LabelChanges | None:
    """Append what has changed on the server. Return None if the step was never pushed."""
    projects = _projects(queue, server)
    if not projects:
        return None
    reader, handles = SnapshotReader(queue, source, only), server.handles()
    for made, project in projects.items():
        if project:
            reader.read(server.snapshot(project), handles, made.key)
        else:
            reader.vanished(made.key, [], "deleted_project")
    if not any(projects.values()):
        reader.changes.note("no_project")
    queue.log.append(reader.changes.records)
    return reader.changes
