"""What a rater may do on the local server: take the next item, and read and change their own answers.

Label Studio Community lets every user do everything. This Django middleware refuses whatever it does not
list, to everyone but judgekit itself, which has the first account's token. Like serve.py, it runs in the
server's environment, so it imports Django only when it is called.
"""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"
_PUBLIC = re.compile(r"/(static/|react-app/|user/login|user/signup|logout|sw[\w-]*\.js|favicon|health)")
_ROUTES = {
    r"GET /api/(current-user/(whoami|hotkeys|product-tour)|users(/\d+)?|version|ml|label_links)": "forward",
    r"GET /api/(dm/(project|columns|actions)|projects(/\d+/label-stream-history)?)": "forward",
    r"GET /api/projects/(?P<project>\d+)": "project",
    r"(GET|POST|PATCH) /api/dm/views(/\d+)?": "forward",
    r"GET /api/tasks": "empty_table",
    r"GET /api/current-user/token": "own_token",
    r"POST /api/dm/actions|GET /api/projects/\d+/next": "next_task",
    r"GET /api/tasks/\d+(/annotations)?": "own_answers",
    r"POST /api/tasks/(?P<task>\d+)/(annotations|drafts|annotations/(?P<annotation>\d+)/drafts)": "answer",
    r"(GET|PATCH|DELETE) /api/annotations/(?P<annotation>\d+)": "answer",
    r"POST /api/annotations/(?P<annotation>\d+)/convert-to-draft": "answer",
    r"(PATCH|DELETE) /api/drafts/(?P<draft>\d+)": "answer",
    r"GET /judgekit/progress/(?P<project>\d+)": "progress",
}
"""The requests that the labelling page makes, each with the method of Guard that answers it."""
_ANSWER_KEYS = {"result", "lead_time", "draft_id", "unique_id", "was_cancelled", "was_postponed"}
_ANSWER_KEYS |= {"started_at", "parent_prediction", "parent_annotation"}
_TASK_KEYS = {"id", "inner_id", "project", "data", "drafts", "created_at", "updated_at", "allow_skip"}
_ADDITIONS = {"page.css": "style", "page.js": "script", "keys.js": "script"}
_NO_PROJECT = '<!doctype html><meta http-equiv="refresh" content="1"><p>Waiting for the first items…'


class Guard:
    """The middleware. Each method that `_ROUTES` names takes a request and the ids in its path."""

    def __init__(self, get_response: Callable[[Any], Any]) -> None:
        import rater_queue

        self.forward, self.queues = get_response, rater_queue
        rater_queue.install()

    def __call__(self, request: Any) -> Any:
        response = self._respond(request)
        response["Content-Security-Policy"] = _POLICY
        return response

    def _respond(self, request: Any) -> Any:
        from django.contrib.auth import logout

        path = request.path_info.rstrip("/")
        if path == "/judgekit/enter":
            return self._enter(request)
        if path.startswith("/heidi-tips"):  # the server would fetch them from the internet
            return _refusal("There are no tips.", 404)
        # Whoever follows the invitation in a browser that another rater has used must not become that rater.
        if path == "/user/signup" and request.method == "GET":
            logout(request)
        by_token = _use_token(request)
        is_judgekit = by_token and request.user.is_superuser
        if is_judgekit or _PUBLIC.match(path):
            return self.forward(request)
        if not path.startswith(("/api/", "/judgekit/")):
            return self._page(request, path)
        if not request.user.is_authenticated:
            return self.forward(request)
        for route, name in _ROUTES.items():
            if match := re.fullmatch(route, f"{request.method} {path}"):
                ids = {key: int(value) for key, value in match.groupdict().items() if value}
                return getattr(self, name)(request, **ids)
        return _refusal("Raters can only label: answers are blind on this server.")

    def _enter(self, request: Any) -> Any:
        """Log the first rater in. The key works once, so a link that is passed on makes nobody else them."""
        from django.conf import settings
        from django.shortcuts import redirect
        from users.functions import login

        if user := settings.ENTRANCE_KEYS.pop(request.GET.get("key"), None):
            login(request, user, backend="django.contrib.auth.backends.ModelBackend")
        return redirect("/")

    def _page(self, request: Any, path: str) -> Any:
        """Serve the labelling page with our additions, and send every other address to it."""
        from django.contrib.auth.views import redirect_to_login
        from django.http import HttpResponse
        from django.shortcuts import redirect

        if not request.user.is_authenticated:
            return redirect_to_login(request.get_full_path(), "/user/login/")
        named = re.match(r"/projects/(\d+)", path)
        project = self.queues.landing(request.user, int(named[1]) if named else None)
        if not project:
            return HttpResponse(_NO_PROJECT)
        link = self.queues.link(project)
        if f"{path}?{request.GET.urlencode()}" != link:
            return redirect(link)
        response = self.forward(request)
        files = {Path(__file__).with_name(name): tag for name, tag in _ADDITIONS.items()}
        added = [f"<{tag}>{file.read_text('utf-8')}</{tag}>" for file, tag in files.items()]
        response.content = response.content.replace(b"</head>", "".join([*added, "</head>"]).encode(), 1)
        response["Content-Length"] = len(response.content)
        return response

    def own_token(self, request: Any) -> Any:
        """Give a rater their token, which has their limits. The first account's token has none."""
        return _refusal("The token is in login.json.") if request.user.is_superuser else self.forward(request)

    def project(self, request: Any, project: int) -> Any:
        """Serve a project's settings. Its instructions open by themselves until the rater has answered."""
        from django.http import JsonResponse
        from tasks.models import Annotation

        response = self.forward(request)
        has_begun = Annotation.objects.filter(project_id=project, completed_by=request.user).exists()
        if response.status_code != 200 or not has_begun:
            return response
        return JsonResponse(json.loads(response.content) | {"show_instruction": False})

    def empty_table(self, request: Any) -> Any:
        """Serve the task table without rows. The page loads it on its way to the first item."""
        from django.http import JsonResponse

        return JsonResponse({"tasks": [], "total": 0, "total_annotations": 0, "total_predictions": 0})

    def next_task(self, request: Any) -> Any:
        """Serve the next item. A filter could select items by their answers, so none is passed on."""
        if request.method == "POST" and request.GET.get("id") != "next_task":
            return _refusal("Raters can only label: answers are blind on this server.")
        request.GET = request.GET.copy()
        for key in request.GET.keys() - {"id", "project"}:
            del request.GET[key]
        _keep_keys(request, {"project"})
        return self.forward(request)

    def own_answers(self, request: Any) -> Any:
        """Serve a task, or its annotations, without those of other raters."""
        from django.http import JsonResponse
        from tasks.models import Annotation

        response = self.forward(request)
        if response.status_code != 200:
            return response
        found = json.loads(response.content)
        annotations = found if isinstance(found, list) else found.get("annotations", [])
        own = Annotation.objects.filter(completed_by=request.user)
        annotations = [each for each in annotations if own.filter(pk=each.get("id")).exists()]
        if isinstance(found, list):
            return JsonResponse(annotations, safe=False)
        task = {key: found[key] for key in found.keys() & _TASK_KEYS}
        return JsonResponse(task | {"annotations": annotations, "predictions": []})

    def answer(self, request: Any, task: int = 0, annotation: int = 0, draft: int = 0) -> Any:
        """Let a rater give an answer or handle their own, in a project whose labels count."""
        from tasks.models import Annotation, AnnotationDraft, Task

        owned = [
            (Annotation.objects.filter(completed_by=request.user), annotation),
            (AnnotationDraft.objects.filter(user=request.user), draft),
        ]
        for own, key in owned:
            if key:
                task = own.filter(pk=key).values_list("task_id", flat=True).first()
                if not task:
                    return _refusal("That is not your answer.")
        closed = Task.objects.filter(pk=task, project__title__startswith=self.queues.CLOSED)
        if request.method != "GET" and closed.exists():
            return _refusal("The instructions have changed, so this was not saved. Reload the page.", 409)
        _keep_keys(request, _ANSWER_KEYS)
        return self.forward(request)

    def progress(self, request: Any, project: int) -> Any:
        from django.http import JsonResponse

        return JsonResponse(self.queues.progress(request.user, project))


def _use_token(request: Any) -> bool:
    """Make the owner of the request's token its user. Return False if it has no valid token."""
    from rest_framework.authentication import TokenAuthentication
    from rest_framework.exceptions import AuthenticationFailed

    try:
        found = TokenAuthentication().authenticate(request)
    except AuthenticationFailed:
        return False
    if found:
        request.user = found[0]
    return bool(found or getattr(request, "is_jwt", False))


def _keep_keys(request: Any, keys: set[str]) -> None:
    """Cut a request's body down to these keys of its JSON. Others could name another user or task."""
    try:
        body = json.loads(request.body)
        kept = {key: body[key] for key in body.keys() & keys}
    except (ValueError, AttributeError):
        kept = {}
    request._body = json.dumps(kept).encode()
    request.META["CONTENT_TYPE"] = "application/json"


def _refusal(detail: str, status: int = 403) -> Any:
    from django.http import JsonResponse

    return JsonResponse({"detail": detail}, status=status)
