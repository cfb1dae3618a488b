"""Tasks to Label Studio and labels back. Both compare whole states, so either can be cut short and rerun."""

from __future__ import annotations

import secrets
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

import msgspec

from judgekit.drafts import replacing
from judgekit.items import digest
from judgekit.labeling import lines, question, stamps
from judgekit.labeling.log import LabelChanges, LabelSource, Resolved
from judgekit.labeling.queue import Queue, lacking
from judgekit.labeling.results import PushedQueue
from judgekit.labeling.stamps import ProjectRecord, Stamp
from judgekit.labeling.studio.database import Database
from judgekit.labeling.studio.rater_queue import CLOSED
from judgekit.labeling.studio.screen import Screen
from judgekit.labeling.studio.snapshot import ListedTask, Project, SnapshotReader, task_of

if TYPE_CHECKING:
    from judgekit.labeling.studio.server import Server

_TITLE = 50
_ADVICE = 'Start with "Label All Tasks": an opened row shows others\' labels.'
_ByStep = dict[str, dict[str, Resolved]]
"""What counts for each item, by the name of each step on a screen."""


def _recorded(queue: Queue) -> list[ProjectRecord]:
    return [made for one in queue.asked for made in stamps.projects(one.log.folder)]


def _projects(queue: Queue, server: Server | Database) -> dict[ProjectRecord, Project | None]:
    """Pair each project that was ever made with its settings on this server, if it is there."""
    there = [(f"{one.description} {one.label_config}", one) for one in server.projects()]
    return {each: next((one for text, one in there if each.key in text), None) for each in _recorded(queue)}


def _wanted(queue: Queue, resolved: _ByStep) -> dict[str, int]:
    """Count the answers that each unfinished task needs: in a rubric, the most that any criterion does."""
    each = [one.wanted(resolved[one.step.name]) for one in queue.asked]
    counts = {item: max(wanted.get(item, 0) for wanted in each) for item in queue.tasks}
    return {item: count for item, count in counts.items() if count}


def push(whole: Queue, server: Server, own: Database | None = None) -> list[PushedQueue]:
    """Make the server serve the open tasks and no others, and the disagreements in a queue of their own.

    A project keeps one screen and one codebook for life, so that we know what its raters were told.
    A rubric's criteria are labelled in one project, and each has its own for disagreements.
    `own` is the server's database, if it is the study's own.
    """
    resolved, done = {one.step.name: one.resolve() for one in whole.asked}, []
    projects = _projects(whole, own or server)
    for queue in (whole, *(replace(one, adjudicate=True) for one in whole.asked)):
        purpose = "adjudicate" if queue.adjudicate else "label"
        screen, wanted = Screen(queue), _wanted(queue, resolved)
        recorded = {made for made in _recorded(queue) if made.purpose == purpose}
        ours = {made: one for made, one in projects.items() if one and made in recorded}
        if not (wanted or ours):
            continue
        version = digest(screen.config, *(one.hash for one in queue.asked))
        current = [(made, one) for made, one in ours.items() if made.screen == version]
        for made, one in ours.items():
            _retitle(server, one, closed=made.screen != version)
        if current or wanted:
            made, project = current[0] if current else _create(screen, server, purpose, version)
            if own:
                _tell_answered(screen.queue, own, made, project, resolved)
            sent = _send(screen, server, own, made, project, resolved)
            # This address serves one task after another, and hides other raters' labels.
            link = f"{server.url}/projects/{project.id}/data?labeling=1"
            done.append(PushedQueue(queue.name, purpose, link, sent, len(wanted) - sent))
        for old in (one for made, one in ours.items() if made.screen != version):
            for task in (own or server).tasks(old):
                _finish(server, task)
    return done


def _retitle(server: Server, project: Project, closed: bool) -> None:
    """Mark a project as closed, or as open again. Enterprise hides a closed one from its raters."""
    title = (project.title or "").removeprefix(CLOSED)
    if closed:
        title = (CLOSED + title)[:_TITLE]
    if title != (project.title or ""):
        server.sdk.projects.update(project.id, title=title, is_published=not closed)


def _create(screen: Screen, server: Server, purpose: str, version: str) -> tuple[ProjectRecord, Project]:
    """Make a project that shows no predictions, and opens its instructions if they add to the screen."""
    queue, made = screen.queue, ProjectRecord(secrets.token_hex(6), purpose, version)
    for one in queue.asked:
        lines.append(one.log.folder / stamps.PROJECTS, [made])
        with replacing(one.log.folder / f"{purpose}.xml") as draft:
            draft.write_bytes(screen.config.encode())
    project = server.sdk.projects.create(
        title=f"{purpose}: {queue.name}"[:_TITLE],
        description=f"{_ADVICE} (judgekit {made.key})",
        label_config=screen.config.replace('className="jk"', f'className="jk jk-{made.key}"', 1),
        expert_instruction=screen.instructions,
        show_instruction=question.has_more_to_tell([one.step for one in queue.asked], queue.codebook),
        is_published=True,
        show_collab_predictions=False,
    )
    return made, msgspec.convert(project, Project, from_attributes=True)


def _tell_answered(
    queue: Queue, own: Database, made: ProjectRecord, project: Project, resolved: _ByStep
) -> None:
    """Write down the items that each account has answered in any place, for rater_queue.py to read."""
    criteria_answered = Counter(
        (rater, item)
        for said in (() if queue.adjudicate else resolved.values())
        for item in queue.tasks.keys() & said.keys()
        for rater, answer in said[item].answers.items()
        if answer.event != "skip"
    )
    answered = defaultdict(list)
    for (rater, item), count in criteria_answered.items():
        if count == len(queue.asked):
            answered[rater].append(item)
    pulled = [each.origin.split("/") for each in queue.log.present() if not queue.adjudicate]
    last = max((int(parts[3]) for parts in pulled if parts[:2] == ["studio", made.key]), default=0)
    by_account = {str(account): answered[rater] for account, rater in own.handles().items()}
    with replacing(own.folder / f"answered-{project.id}.json") as draft:
        draft.write_bytes(msgspec.json.encode({"last_annotation": last, **by_account}))


def _send(
    screen: Screen,
    server: Server,
    own: Database | None,
    made: ProjectRecord,
    project: Project,
    by_step: _ByStep,
) -> int:
    """Add the wanted tasks that the project lacks, and give each its raters. Return how many were added."""
    queue = screen.queue
    wanted, resolved = _wanted(queue, by_step), by_step[queue.step.name]
    tasks = (own or server).tasks(project)
    there = _by_item(queue, server, tasks)
    missing = [item for item in wanted if item not in there or _comes_back(there[item], bool(own))]
    # Items that come back go last, so that a rater does not meet again at once what they have just skipped.
    missing.sort(key=lambda item: (wanted[item] > 1, item in there))
    data = [
        {"item_id": item}
        | screen.data(queue.view(item, resolved))
        | {stamps.COLUMN: queue.stamp(made.key, item)}
        for item in missing
    ]
    if data:
        singles = sum(wanted[item] == 1 for item in missing)
        server.add(project, data[:singles], data[singles:])
        tasks = (own or server).tasks(project)
        there = _by_item(queue, server, tasks)

    # The server counts every annotation towards a task's raters, even one that does not count here.
    firsts = {record.origin: record for one in queue.asked for record in reversed(one.log.present())}
    answered = [each for each in firsts.values() if each.event not in ("withdrawn", "skip")]
    taken = Counter(task for task, _ in {(task_of(each), each.rater) for each in answered})
    for task in tasks:
        item = str(task.data.item_id)
        if item in wanted and task in there.get(item, [])[-1:]:
            _set_raters(server, task, wanted[item] + taken[made.key, task.id])
        elif own or _is_settled(queue, item, resolved):
            _finish(server, task)
    return len(missing)


def _by_item(queue: Queue, server: Server, tasks: list[ListedTask]) -> dict[str, list[ListedTask]]:
    """Return each item's tasks, of which the last is the one to serve.

    Untouched tasks that repeat another or show an old text are deleted, on the server and in `tasks`.
    """
    there: dict[str, list[ListedTask]] = {}
    for task in sorted(tasks, key=lambda task: not _is_touched(task)):
        item, stamp = str(task.data.item_id), Stamp.parse(task.data.judgekit)
        if not stamp or item not in queue.tasks:
            continue
        old = stamp.shown != queue.tasks[item].shown
        repeats = item in there and not _comes_back(there[item], True)
        if not _is_touched(task) and (old or repeats):
            if not task.draft_exists:  # as after "Cancel skip", when an answer is about to follow
                server.sdk.tasks.delete(str(task.id))
                tasks.remove(task)
        elif not (old and queue.pinned):
            there.setdefault(item, []).append(task)
    return there


def _is_touched(task: ListedTask) -> bool:
    return bool(task.total_annotations or task.cancelled_annotations)


def _comes_back(tasks: list[ListedTask], is_own: bool) -> bool:
    """Tell whether an item needs a second task, since nobody is served a task again that they skipped.

    A team's server would serve the second task also to whoever has answered the first.
    """
    first, *later = tasks
    return not later and first.cancelled_annotations > 0 and (is_own or not first.total_annotations)


def _is_settled(queue: Queue, item: str, resolved: dict[str, Resolved]) -> bool:
    """Tell whether this copy of the study knows enough to end a task: a clone may lack waves or labels."""
    if item in queue.void():
        return True
    if item not in queue.tasks:
        return False
    return not (queue.adjudicate and lacking(max(queue.tasks[item].raters, 2), resolved.get(item)))


def _set_raters(server: Server, task: ListedTask, needed: int) -> None:
    """Have a task served until it has this many answers. It may have some that were not pulled yet."""
    has_enough = task.total_annotations >= needed
    if needed > task.overlap or (task.is_labeled and not has_enough):
        server.serve(task.id, needed)
    elif needed < task.overlap:
        server.serve(task.id, needed, finished=has_enough)


def _finish(server: Server, task: ListedTask) -> None:
    """Stop serving a task. It is not deleted, since a rater may be submitting an answer to it right now."""
    if not task.is_labeled:
        server.serve(task.id, 1, finished=True)


def pull(
    queue: Queue,
    server: Server | Database,
    source: LabelSource | None = None,
    only: str | None = None,
    assumed: Collection[str] = (),
) -> LabelChanges | None:
    """Append what has changed on the server. Return None if the step was never pushed."""
    projects = _projects(queue, server)
    if not projects:
        return None
    reader, handles = SnapshotReader(queue, source, only, assumed), server.handles()
    for made, project in projects.items():
        if project:
            reader.read(server.snapshot(project), handles, made.key)
        else:
            reader.vanished(made.key, [], "deleted_project")
    if not any(projects.values()):
        reader.changes.note("no_project")
    queue.log.append(reader.changes.records)
    return reader.changes
