"""Against a real Label Studio. The labels are made by these scripts: `human` here tests the default."""

import json
import os
import re
import socket
import stat
import tomllib

import httpx
import pytest
from pandas import DataFrame

from judgekit import InputError, Study
from judgekit.judging.step import parse_step
from judgekit.labeling.log import LabelLog
from judgekit.labeling.queue import Queue
from judgekit.labeling.studio import sync
from judgekit.labeling.studio.server import connect
from judgekit.labeling.task import Task
from judgekit.measures import catalog
from tests.labeling.lab import HOSTILE, Remote, item
from tests.labeling.studio.mocks import serving

pytestmark = pytest.mark.xdist_group("studio")


def exported(project, kind="JSON"):
    return b"".join(
        project.sdk.projects.exports.download_sync(project.id, export_type=kind, download_all_tasks=True)
    )


def test_studio_prints_its_link_and_login_and_passes_over_a_busy_port(studio):
    assert re.search(r"http://127\.0\.0\.1:\d+/projects/\d+/data\?labeling=1", studio.printed)
    assert f":{studio.busy}" not in studio.url
    assert studio.login.password in studio.printed
    assert studio.login.token not in studio.printed


def test_push_and_pull_need_no_settings_beside_a_running_studio(studio, lab):
    assert "0 sent, 6 open there already" in studio.home.ok("push").out
    assert "no new labels" in studio.home.ok("pull").out
    assert studio.url in studio.home.ok("studio").out


def test_python_starts_a_server_pushes_pulls_and_stops_it(lab):
    from label_studio_sdk import LabelStudio

    home = lab(size=2)
    study = Study(home.root)
    with study.studio(port=0, rater="ann") as server:
        assert server.login.password in repr(server)
        assert server.login.token not in repr(server)
        with study.studio() as same:
            assert same.url == server.url
        pushed = study.push()
        assert pushed.to_dict()["queues"][0]["sent"] == 2
        project = Remote(LabelStudio(base_url=server.url, api_key=server.login.token), repr(pushed))
        project.label(task := project.tasks()[0], "yes")
        assert study.pull(source="simulated").changes["check"].outcomes["new"] == 1
    assert home.labels(["simulated"]) == {item(task): "yes"}
    assert server.process.poll() is not None
    with pytest.raises(InputError, match=r"`study\.studio\(\)`.* with url="):
        study.push()


@pytest.mark.skipif(os.name != "posix", reason="permission bits")
def test_the_token_is_private_and_in_no_committed_file(studio):
    assert stat.S_IMODE((studio.folder / "login.json").stat().st_mode) == 0o600
    files = [path for path in studio.home.root.rglob("*") if path.is_file() and ".judgekit" not in path.parts]
    assert not any(studio.login.token.encode() in path.read_bytes() for path in files)


def test_sign_up_is_closed_and_the_pages_load_nothing_from_elsewhere(studio):
    with httpx.Client(base_url=studio.url, trust_env=False, timeout=60) as browser:
        page = browser.get("/user/signup/")
        form = {"email": "eve@example.org", "password": "a-long-password-1"}
        refused = browser.post(
            "/user/signup/", data=form | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]}
        )
    assert refused.status_code == 403
    assert "eve@example.org" not in [user.email for user in studio.sdk.users.list()]
    assert not re.search(r'src="https?://', page.text)


def test_the_saved_token_is_not_sent_to_another_address(studio, lab):
    with socket.create_server(("127.0.0.1", 0)) as other:
        done = studio.home.run("push", "--url", f"http://127.0.0.1:{other.getsockname()[1]}")
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.accept()
    assert done.code == 2
    assert "LABEL_STUDIO_API_KEY" in done.err


def test_a_server_that_is_down_or_a_wrong_token_says_the_way_out(studio, lab, monkeypatch):
    study = lab()
    assert "judgekit studio" in study.run("push").err
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "wrong")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for url, message in {
            f"http://127.0.0.1:{closed.getsockname()[1]}": "does not answer",
            studio.url: "refused the token",
            f"{studio.url}/elsewhere": "Check the address",
            "127.0.0.1": "is not Label Studio's address",
            studio.url.replace("//", "//ann:secret@"): "must hold no login",
        }.items():
            for command in ("push", "pull"):
                done = study.run(command, "--url", url)
                assert (done.code, message in done.err) == (2, True), done.err
    assert "studio" not in (study.root / "judgekit.toml").read_text(encoding="utf-8")


def test_a_team_server_works_by_address_and_personal_token(studio, lab, monkeypatch):
    study = lab()
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", token := studio.personal)
    assert "6 sent" in study.ok("push", "--url", f"{studio.url}/projects/?page=1").out
    study.ok("pull")
    settings = (study.root / "judgekit.toml").read_text(encoding="utf-8")
    assert f'url = "{studio.url}"' in settings
    assert token not in settings


def test_nothing_that_the_server_holds_depends_on_the_verdicts(lab, remote):
    def held(study):
        project = remote(study.ok("push").out)
        settings = project.sdk.projects.get(project.id)
        tasks = sorted(json.loads(exported(project)), key=lambda task: task["id"])
        assert not any(task["predictions"] or task["meta"] for task in tasks)
        text = json.dumps(
            [settings.label_config, settings.expert_instruction, settings.description, settings.title]
        )
        text += json.dumps(sorted(json.dumps(task["data"] | {"item_id": ""}) for task in tasks))
        return text.replace(tasks[0]["data"]["judgekit"].split(".")[0], "")

    assert held(lab("one")) == held(lab("two", rows=[{"secret_verdict": "no"}] * 6))


def test_every_change_on_the_server_has_its_outcome_and_none_erases_a_label(studio, lab, remote):
    study, sdk = lab(size=12), studio.sdk
    project = remote(study.ok("push").out)
    edit, withdraw, delete, spoil, other, skip, invalid, repeat, draft, predicted, unsure, _ = project.tasks()
    made = {task.id: project.label(task, "yes") for task in (edit, withdraw, delete, spoil)}
    made[other.id] = project.label(other, "yes", completed_by=studio.bob)
    project.label(skip, "yes", was_cancelled=True)
    project.label(invalid, "maybe")
    project.label(repeat, "yes")
    project.label(repeat, "no")
    project.label(unsure, "can't tell", note=HOSTILE)
    headers = sdk.get_auth_headers()
    drafts = f"{studio.url}/api/tasks/{draft.id}/drafts"
    httpx.post(drafts, json={"result": project.result("no")}, headers=headers, trust_env=False, timeout=60)
    sdk.predictions.create(task=predicted.id, result=project.result("yes"))
    project.label(predicted, "yes")

    first = json.loads(study.ok("pull", "--json").out)["steps"][0]["outcomes"]
    assert first == {
        "new": 7,
        "skip": 1,
        "cant_tell": 1,
        "invalid": 1,
        "repeat": 1,
        "draft": 1,
        "not_blind": 1,
        "untimed": 10,
    }
    labels = {item(task): "yes" for task in (edit, withdraw, delete, spoil, other)} | {item(repeat): "no"}
    assert study.labels() == labels
    assert study.queue.resolve()[item(unsure)].notes == [HOSTILE]

    sdk.annotations.update(made[edit.id].id, result=project.result("no"))
    sdk.annotations.delete(made[withdraw.id].id)
    sdk.tasks.delete(str(delete.id))
    sdk.annotations.update(made[spoil.id].id, result=[])
    sdk.annotations.update(made[other.id].id, result=project.result("no"))
    second = study.ok("pull").out
    for words in (
        "1 edited, 1 withdrawn",
        "task has been deleted",
        "2 with no valid label",
        "by another user",
    ):
        assert words in second
    labels[item(edit)] = "no"
    del labels[item(withdraw)]
    assert study.labels() == labels
    assert study.queue.resolve()[item(other)].labels == {"bob": "yes"}

    records = study.log.records()
    study.ok("pull")
    sdk.projects.delete(project.id)
    assert "project is not on this server" in study.ok("pull").out
    assert study.log.records() == records
    assert {record.rater for record in records} == {"ann", "bob"}
    again = remote(study.ok("push").out)
    assert {item(task) for task in again.tasks()} == set(study.ids) - set(labels) - {item(unsure)}


def test_simulated_labels_never_become_human(studio, lab, remote):
    study = lab()
    project = remote(study.ok("push").out)
    one, two, three, *_ = project.tasks()
    made = project.label(one, "yes")
    study.ok("pull", "--source", "simulated")
    studio.sdk.annotations.update(made.id, result=project.result("no"))
    project.label(two, "yes")
    assert "--source human" in study.ok("pull").out
    (study.root / "export.json").write_bytes(exported(project))
    study.ok("label", "--import", "export.json")
    assert {record.source for record in study.log.records()} == {"simulated"}

    project.label(three, "no", completed_by=studio.bob)
    study.ok("pull", "--source", "human")
    assert study.labels() == {item(two): "yes", item(three): "no"}
    study.ok("pull", "--source", "model")
    assert len(study.labels()) == 2
    study.ok("pull", "--source", "model", "--rater", "bob")
    study.ok("pull")
    assert study.labels() == {item(two): "yes"}

    study.ok("push")
    assert not project.tasks()[0].is_labeled, "a task with no label that counts is served again"


def test_a_changed_codebook_gets_its_own_project_and_late_labels_are_marked(studio, lab, remote):
    study = lab(size=2)
    old = remote(study.ok("push").out)
    (study.root / "codebook.md").write_text("A stricter rule.", encoding="utf-8")
    new = remote(study.ok("push").out)
    assert (old.served(), len(new.served())) == (set(), 2)
    old.label(old.tasks()[0], "yes")
    new.label(task := new.tasks()[1], "no")
    assert "1 made under an older codebook" in study.ok("pull").out
    assert study.labels() == {item(task): "no"}
    assert studio.sdk.projects.get(old.id).title.startswith("closed")
    assert "A stricter rule." in studio.sdk.projects.get(new.id).expert_instruction


@pytest.mark.parametrize(("kind", "name"), [("JSON", "a.json"), ("JSON_MIN", "a.json"), ("CSV", "a.csv")])
def test_an_export_file_and_a_pull_give_one_label_and_an_old_file_undoes_nothing(
    studio, lab, remote, kind, name
):
    study = lab(size=2)
    project = remote(study.ok("push").out)
    made = project.label(task := project.tasks()[0], "yes", note='a "note"')
    (study.root / name).write_bytes(exported(project, kind))
    study.ok("label", "--import", name)
    study.ok("pull")
    assert [(record.label, record.note) for record in study.log.records()] == [("yes", 'a "note"')]
    studio.sdk.annotations.update(made.id, result=project.result("no"))
    study.ok("pull")
    study.ok("label", "--import", name)
    assert list(study.queue.resolve()[item(task)].labels.values()) == ["no"]


def test_the_double_share_stays_double_when_later_tasks_are_added(studio, lab, remote):
    study = lab(size=8, double=4)
    project = remote(study.ok("push").out)
    tasks = {item(task): task for task in project.tasks()}
    ids = sorted(study.ids, key=lambda each: each not in study.double)
    project.label(tasks[ids[0]], "yes")
    for at in (2, 3, 6):
        studio.sdk.tasks.delete(str(tasks[ids[at]].id))
    assert "3 sent" in study.ok("push").out
    served = {item(task): (task.overlap, task.is_labeled) for task in project.tasks()}
    assert [served[each] for each in ids] == [(2, False)] * 4 + [(1, False)] * 4


def test_items_labelled_elsewhere_are_not_served_and_are_served_again_if_that_is_undone(lab, remote):
    study = lab(size=6, double=2)
    project = remote(study.ok("push").out)
    single, double = min({*study.ids} - study.double), min(study.double)
    Study(study.root).import_labels(DataFrame({"item_id": [single, double], "label": "yes"}), rater="cy")
    study.ok("push")
    assert project.served() == {*study.ids} - {single}
    project.label(next(task for task in project.tasks() if item(task) == double), "yes")
    assert project.served() == {*study.ids} - {single, double}
    study.ok("push")
    assert project.served() == {*study.ids} - {single, double}, "a label that is not pulled yet still counts"

    study.log.append([record.withdrawal() for record in study.log.present()])
    study.ok("push")
    assert project.served() == {*study.ids}


def test_a_skipped_item_comes_back_once_and_a_skip_after_a_label_keeps_both_label_and_note(lab, remote):
    study = lab(size=1)
    project = remote(study.ok("push").out)
    for expected in ("1 sent", "0 sent"):
        task = project.tasks()[-1]
        made = project.label(task, "yes", was_cancelled=True)
        assert expected in study.ok("push").out
    assert [task.is_labeled for task in project.tasks()] == [True, False]

    project.sdk.annotations.update(made.id, result=project.result("no"), was_cancelled=False)
    study.ok("pull")
    project.sdk.annotations.update(made.id, result=project.result("no", "unsure"), was_cancelled=True)
    study.ok("pull")
    assert "1 skipped after being labelled" in study.ok("pull").out
    assert (study.labels(), study.queue.resolve()[study.ids[0]].notes) == ({study.ids[0]: "no"}, ["unsure"])


def test_a_wave_that_cannot_count_is_served_nowhere(lab, remote):
    study = lab(size=4, rows=[{"id": f"row-{at}"} for at in range(4)])
    project = remote(study.ok("push").out)
    project.label(next(task for task in project.tasks() if item(task) == study.ids[0]), "no")
    study.ok("pull")
    study.rows[0]["secret_verdict"] = "no"  # a verdict that follows its label
    study.ingest()
    study.ok("judge")
    study.ok("push")
    assert project.served() == set()
    assert study.queue.open(study.queue.resolve(), "ann") == []
    assert "3 open" not in study.ok("status").out


@pytest.mark.parametrize(
    ("prefix", "absent"),
    [("/tools/studio", "$^"), ("/projects/studio", r"/export\?"), ("/projects", "/export")],
)
def test_a_personal_token_works_behind_a_sub_path_with_each_way_to_export(
    studio, lab, monkeypatch, prefix, absent
):
    study = lab(size=3, double=2)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", studio.personal)
    with httpx.Client(base_url=studio.url, trust_env=False, timeout=60) as behind:

        def proxy(method, path, headers, body):
            if not path.startswith(f"{prefix}/") or re.search(absent, path):
                return 404, b"{}"
            kept = {name: headers[name] for name in ("Authorization", "Content-Type") if name in headers}
            answer = behind.request(method, path.removeprefix(prefix), headers=kept, content=body)
            return answer.status_code, answer.content

        with serving(proxy) as url:
            printed = study.ok("push", "--url", f"{url}{prefix}/projects/7/data?tab=1").out
            project = Remote(studio.sdk, printed)
            project.label(task := project.tasks()[0], "no")
            study.ok("pull")
    assert project.link.startswith(f"{url}{prefix}/projects/{project.id}/")
    assert study.labels() == {item(task): "no"}


def test_every_built_in_step_has_a_screen_that_takes_its_labels(studio, remote, tmp_path):
    kinds = set()
    for name in (name for measure in catalog.measures().values() for name in measure.steps):
        if not (codebook := catalog.step_file(name, ".md")):
            continue
        table = tomllib.loads(catalog.step_file(name, ".toml"))
        step = parse_step(name, {key: table[key] for key in table if key != "policy"})
        task = Task("item", dict.fromkeys([*step.show, *step.piece, *step.more], "text"))
        queue = Queue(step, codebook, lambda task=task: [task], LabelLog(tmp_path / name))
        with connect(studio.url, studio.login.token) as server:
            project = remote(f"label at {sync.push(queue, server)[0].link}")
            project.label(project.tasks()[0], "none" if step.answer == "set" else step.labels[-1])
            sync.pull(queue, server)
        assert queue.resolve()["item"].labels == {"ann": [] if step.answer == "set" else step.labels[-1]}
        kinds.add(step.answer)
    assert kinds >= {"choice", "scale", "set", "generated"}


def test_untouched_copies_of_a_task_are_cleared_away(studio, lab, remote):
    study = lab(size=2)
    project = remote(study.ok("push").out)
    studio.sdk.projects.import_tasks(project.id, request=[{"data": task.data} for task in project.tasks()])
    project.label(copy := project.tasks()[2], "yes")
    study.ok("push")
    assert len(project.tasks()) == 2
    assert copy.id in [task.id for task in project.tasks()]
