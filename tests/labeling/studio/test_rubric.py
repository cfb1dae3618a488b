"""A step with criteria on the real server: one project, whose annotations label every criterion."""

import pytest

from tests.study.test_rubric import NAMES, labels, started

pytestmark = pytest.mark.xdist_group("studio")


def answer(*given):
    return [
        {"from_name": f"label_{name}", "to_name": "text", "type": "choices", "value": {"choices": [label]}}
        for name, label in zip(NAMES, given, strict=True)
    ]


def test_a_rubric_is_one_project_and_each_criterion_has_its_own_ties(tmp_path, studio, remote):
    study = started(tmp_path)
    study.judge()
    study.sample(n=2)
    pushed = study.push()
    assert [(one.step, one.sent) for one in pushed.queues] == [("quality", 2)]
    project = remote(repr(pushed))
    first, second = project.tasks()
    studio.sdk.annotations.create(first.id, result=answer("pass", "fail", "pass"))
    study.pull()
    assert labels(study) == {"accuracy": ["pass"], "safety": ["fail"], "tone": ["pass"]}
    assert [(one.sent, one.there) for one in study.push("quality.tone").queues] == [(0, 1)]
    assert project.served() == {second.data["item_id"]}

    studio.sdk.annotations.create(first.id, result=answer("pass", "fail", "fail"), completed_by=studio.bob)
    study.pull()
    ties = [(one.step, one.sent) for one in study.push().queues if one.purpose == "adjudicate"]
    assert ties == [("quality.tone", 1)]


def test_a_rubrics_flat_export_labels_every_criterion(tmp_path, studio, remote):
    study = started(tmp_path)
    study.judge()
    study.sample(n=1)
    project = remote(repr(study.push()))
    studio.sdk.annotations.create(project.tasks()[0].id, result=answer("fail", "pass", "fail"))
    export = tmp_path / "export.csv"
    export.write_bytes(b"".join(studio.sdk.projects.exports.download_sync(project.id, export_type="CSV")))
    study.import_labels(export, rater="ann")
    assert labels(study) == {"accuracy": ["fail"], "safety": ["pass"], "tone": ["fail"]}
