"""One rater's share of the local server's tasks: what they have done, what is left, and where to go.

Like serve.py, it runs in the server's environment, whose working directory is the server's folder.
judgekit writes two kinds of file there: `answered-PROJECT.json` has, by account, the items whose answers
count in the label log, and the last annotation that the log holds. `notice.json` has what raters are told.
"""

import json
from datetime import timedelta
from pathlib import Path
from typing import Any

CLOSED = "closed: "
"""The start of the title of a project whose labels no longer count."""


def install() -> None:
    """Have tasks served in the queue's order, and never to a rater who answered the item elsewhere."""
    from projects.functions import next_task

    unsolved = next_task.get_not_solved_tasks_qs

    def unanswered(user: Any, project: Any, tasks: Any, *rest: Any) -> Any:
        done = _done(user, project)
        return unsolved(user, project, tasks.exclude(pk__in=_open(project, user, done, answered=True)), *rest)

    next_task.get_not_solved_tasks_qs = unanswered
    next_task._try_breadth_first = lambda *_: None


def _read(name: str) -> dict[str, Any]:
    try:
        return dict(json.loads(Path(name).read_bytes()))
    except (OSError, ValueError):
        return {}


def _done(user: Any, project: Any) -> set[str]:
    """Return the items that the rater has answered, here or elsewhere."""
    logged = _read(f"answered-{project.id}.json")
    since = project.tasks.filter(
        annotations__completed_by=user,
        annotations__was_cancelled=False,
        annotations__id__gt=logged.get("last_annotation", 0),
    )
    return {*logged.get(str(user.id), ()), *(item for _, item in _items(since))}


def _items(tasks: Any) -> list[tuple[int, str]]:
    from django.db.models.fields.json import KT

    return [(task, str(item)) for task, item in tasks.values_list("id", KT("data__item_id"))]


def _open(project: Any, user: Any, done: set[str], answered: bool = False) -> list[int]:
    """List the open tasks that the rater has not touched: those of the items `done`, or the others."""
    tasks = project.tasks.filter(is_labeled=False).exclude(annotations__completed_by=user)
    return [task for task, item in _items(tasks) if (item in done) == answered]


def _can_take(user: Any, project: Any, tasks: list[int]) -> bool:
    """Tell whether one of these tasks is not on another rater's screen."""
    return any(not project.tasks.get(pk=task).has_lock(user) for task in tasks)


def _queues() -> list[Any]:
    """List the open projects for labelling that the study has pushed, oldest first."""
    from projects.models import Project

    found = Project.objects.filter(title__startswith="label: ").order_by("id")
    return [project for project in found if Path(f"answered-{project.id}.json").exists()]


def _with_work(user: Any, projects: list[Any]) -> Any:
    return next((one for one in projects if _can_take(user, one, _open(one, user, _done(user, one)))), None)


def landing(user: Any, wanted: int | None) -> Any:
    """Choose the project that a link leads to: the one it names, or if that is closed, one that is open."""
    from projects.models import Project

    projects = Project.objects.exclude(title__startswith=CLOSED)
    named = projects.filter(pk=wanted).first()
    if named:
        return named
    queues = _queues() or [*projects.filter(title__startswith="label: ").order_by("-id")]
    return _with_work(user, queues) or next(iter(queues), None)


def link(project: Any) -> str:
    return f"/projects/{project.id}/data?labeling=1"


def progress(user: Any, project_id: int) -> dict[str, Any]:
    """Tell a rater's page how far they are, whether an item is ready, and whether to go elsewhere."""
    from django.conf import settings
    from django.utils.timezone import now
    from projects.models import Project
    from tasks.models import TaskLock

    # An item stays reserved while a page shows it, and is soon free for others once that page is closed.
    life = timedelta(seconds=settings.TASK_LOCK_TTL)
    held = TaskLock.objects.filter(user=user, task__project_id=project_id)
    aging = held.filter(expire_at__range=(now(), now() + life * 3 / 4))
    if aging.exists():
        aging.update(expire_at=now() + life)

    notice = _read("notice.json")
    project = Project.objects.exclude(title__startswith=CLOSED).filter(pk=project_id).first()
    if not project:
        return notice | {"closed": True}
    done = _done(user, project)
    left = _open(project, user, done)
    ready, queues = _can_take(user, project, left), _queues()
    other = _with_work(user, queues) if not ready and project in queues else None
    return notice | {"done": len(done), "open": len(left), "ready": ready, "other": other and link(other)}
