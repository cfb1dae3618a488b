"""Small HTTP servers on loopback."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def serving(answer):
    """Serve `answer(method, path, headers, body)`, which gives a status and a body. Yields the address."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, body = answer(self.command, self.path, self.headers, sent)
            content = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(content)))
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(content)

        do_POST = do_PATCH = do_DELETE = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Enterprise:
    """Label Studio Enterprise, after the SDK's reference: imports and exports are jobs that must be polled.

    Every second request is throttled. `lacks` matches the requests that it answers with `refusal`.
    """

    def __init__(self, failure=None, lacks="$^", refusal=404):
        self.failure, self.lacks, self.refusal = failure, lacks, refusal
        self.projects, self.tasks, self.exports = [], [], set()
        self.waiting, self.polls, self.requests = [], 0, 0

    def label(self, task, label):
        time = "2026-01-02T03:04:05.678901Z"
        result = [{"from_name": "label", "value": {"choices": [label]}}]
        made = {"id": task["id"], "completed_by": 5, "created_at": time, "updated_at": time, "result": result}
        task |= {"annotations": [made], "total_annotations": 1}

    def _job(self):
        self.polls += 1
        if self.polls % 2:
            return {"id": 1, "status": "in_progress"}
        if self.failure:
            return {"id": 1, "status": "failed", "error": self.failure}
        counts = {"total_annotations": 0, "cancelled_annotations": 0}
        for row in self.waiting:
            overlap = self.projects[0]["maximum_annotations"]
            self.tasks.append({"id": len(self.tasks) + 1, "overlap": overlap} | counts | row)
        self.waiting = []
        return {"id": 1, "status": "completed"}

    def __call__(self, method, path, headers, sent):
        self.requests += 1
        if self.requests % 2:
            return 429, {"detail": "throttled"}
        request, body = f"{method} {path.partition('?')[0].rstrip('/')}", json.loads(sent or "null")
        if re.search(self.lacks, request):
            return self.refusal, {"detail": "not for you"}
        match request.replace("/api/", "").replace("/", " ").split():
            case ["GET", "projects"]:
                return 200, {"count": len(self.projects), "results": self.projects}
            case ["POST", "projects"]:
                self.projects.append({"id": 1, "maximum_annotations": 1} | body)
                return 201, self.projects[0]
            case ["PATCH", "projects", _]:
                self.projects[0] |= body
                return 200, self.projects[0]
            case ["POST", "projects", _, "import"]:
                self.waiting = body
                return 201, {"import": 1}
            case ["GET", "projects", _, "imports" | "exports", _]:
                return 200, self._job()
            case ["POST", "projects", _, "exports"]:
                self.exports.add(1)
                return 201, {"id": 1, "status": "created"}
            case ["GET", "projects", _, "exports", _, "download"]:
                return 200, self.tasks
            case ["DELETE", "projects", _, "exports", _]:
                self.exports.clear()
                return 204, b""
            case ["GET", "tasks"]:
                tasks = [task | ({} if "fields=all" in path else {"annotations": []}) for task in self.tasks]
                return 200, {"total": len(tasks), "tasks": tasks}
            case ["PATCH", "tasks", number]:
                self.tasks[int(number) - 1] |= body
                return 200, self.tasks[int(number) - 1]
            case ["GET", "users"]:
                return 200, [{"id": 5, "username": "", "email": "dee@example.org"}]
        return 404, {"detail": "no such page"}
