"""What raters who are logged in to the local server can and cannot do. Their answers are scripted."""

import re
from types import SimpleNamespace

import httpx
import pytest

from tests.labeling.lab import Remote

pytestmark = pytest.mark.xdist_group("studio")
NOTE = "only-its-author-may-read-this"


def session(studio, address, email, password):
    web = httpx.Client(base_url=studio.url, trust_env=False, timeout=60)
    web.get(address)
    form = {"email": email, "password": password, "csrfmiddlewaretoken": web.cookies["csrftoken"]}
    assert web.post(address, data=form).status_code == 302
    return web


@pytest.fixture(scope="module")
def raters(studio):
    first = session(studio, "/user/login/", studio.login.email, studio.login.password)
    second = session(studio, studio.invitation, "dee@example.org", "a-long-password-1")
    token = {"Authorization": f"Token {second.get('/api/current-user/token').json()['token']}"}
    script = httpx.Client(base_url=studio.url, trust_env=False, timeout=60, headers=token)
    return SimpleNamespace(first=first, second=second, script=script)


def submit(web, task, label, **more):
    return web.post(f"/api/tasks/{task}/annotations", json={"result": Remote.result(label, NOTE)} | more)


@pytest.mark.parametrize(("author", "other"), [("first", "second"), ("second", "first"), ("first", "script")])
def test_no_rater_reads_or_changes_anothers_answer(raters, lab, remote, author, other):
    study, author, other = lab(size=1), getattr(raters, author), getattr(raters, other)
    project = remote(study.ok("push").out)
    task = project.tasks()[0].id
    made = submit(author, task, "yes").json()
    draft = author.post(f"/api/tasks/{task}/drafts", json={"result": Remote.result("yes", NOTE)}).json()["id"]
    own = f"/api/annotations/{made['id']}"
    assert NOTE in author.get(own).text
    assert NOTE in author.get(f"/api/tasks/{task}").text

    for path in (
        own,
        f"/api/drafts/{draft}",
        *(f"/api/tasks/{task}{rest}" for rest in ("", "/", "/annotations/", "/drafts", "/agreement/")),
        f"/api/tasks?project={project.id}&fields=all",
        *(f"/api/projects/{project.id}/{rest}" for rest in ("tasks", "export?exportType=JSON", "next")),
        f"/projects/{project.id}/data?task={task}",
    ):
        assert NOTE not in other.get(path, follow_redirects=True).text, path
    change = {"result": Remote.result("no")}
    for method, path in (
        ("PATCH", own),
        ("PUT", own),
        ("DELETE", own),
        ("POST", f"{own}/convert-to-draft"),
        ("POST", f"/api/tasks/{task}/annotations/{made['id']}/drafts"),
        ("PATCH", f"/api/drafts/{draft}"),
        ("DELETE", f"/api/tasks/{task}"),
        ("DELETE", f"/api/projects/{project.id}"),
        ("POST", f"/api/dm/actions?id=delete_tasks_annotations&project={project.id}"),
    ):
        assert other.request(method, path, json=change).status_code == 403, path
    in_their_name = submit(other, task, "no", completed_by=made["completed_by"]).json()
    assert in_their_name["completed_by"] != made["completed_by"]
    assert author.get(own).json()["result"] == made["result"]


def test_the_first_raters_page_does_not_give_out_the_token_that_has_no_limits(studio, raters):
    assert studio.login.token not in raters.first.get("/api/current-user/token").text
    assert raters.first.post("/api/token/").status_code == 403


def test_every_link_lands_on_an_item(raters, lab, remote):
    project = remote(lab(size=1).ok("push").out)
    for rest in ("", "/data", "/data?tab=1&task=1", "/settings"):
        assert (
            str(raters.second.get(f"/projects/{project.id}{rest}", follow_redirects=True).url) == project.link
        )
    for path in ("/", "/projects/", "/organization", "/admin/"):
        assert re.search(r"/data\?labeling=1$", str(raters.second.get(path, follow_redirects=True).url))


def test_the_invitation_and_a_used_entrance_make_nobody_the_first_rater(studio):
    def is_logged_in(web):
        return web.get("/api/current-user/whoami").status_code == 200

    with httpx.Client(base_url=studio.url, trust_env=False, timeout=60) as web:
        web.get(studio.entrance)
        assert is_logged_in(web)
        assert web.get(studio.invitation).status_code == 200
        assert not is_logged_in(web)
        web.get(studio.entrance)
        assert not is_logged_in(web)


def test_after_a_change_of_codebook_the_old_link_takes_no_label(raters, lab, remote):
    study = lab(size=1)
    old = remote(study.ok("push").out)
    (study.root / "codebook.md").write_text("A stricter rule.", encoding="utf-8")
    study.ok("push")
    assert submit(raters.second, old.tasks()[0].id, "yes").status_code == 409
    assert raters.second.get(f"/judgekit/progress/{old.id}").json()["closed"]
    assert str(raters.second.get(old.link, follow_redirects=True).url) != old.link
