"""The keyboard on the local server, in Chromium. The keys are pressed by this script."""

import pytest

from tests.labeling.lab import SET
from tests.labeling.studio.rater import Rater
from tests.study.test_rubric import labels, started

pytestmark = pytest.mark.xdist_group("studio")
LONG = "\n\n".join([*(f"Line {at}" for at in range(150)), "The last line"])
IN_VIEW = "element => element.getBoundingClientRect().bottom < innerHeight"


@pytest.fixture(scope="module")
def ann(browser, studio):
    rater = Rater(browser, studio.url)
    rater.enter(f"{studio.url}/user/login/", studio.login.email, studio.login.password)
    yield rater
    rater.page.close()


def test_a_rater_needs_no_mouse(lab, remote, ann):
    study = lab(size=4, rows=[{"evidence": LONG}] * 4)
    items = {task.fields["claim"]: item for item, task in study.queue.tasks.items()}
    link = remote(study.ok("push").out).link
    page, keyboard = ann.page, ann.page.keyboard
    ann.open(link, codebook=False)
    page.wait_for_selector(".jk-codebook")
    ann.press("2")  # the instructions cover the item, so this gives no label
    keyboard.press("Escape")
    page.wait_for_selector(".jk-codebook", state="hidden")

    last_line = page.get_by_text("The last line")
    assert not last_line.evaluate(IN_VIEW)
    for _ in range(60):
        keyboard.press("PageDown")
    assert last_line.evaluate(IN_VIEW)
    plain = ann.answer("1")
    assert not last_line.evaluate(IN_VIEW), "the next item starts at its top"
    ann.press("Control+Enter")

    ann.press("n")
    keyboard.type("1 or 2")
    keyboard.press("Escape")
    noted = ann.answer("2")

    page.click('label:has(kbd:text-is("1"))')
    ann.press("n")
    keyboard.type("from the box")
    boxed = ann.answer("Control+Enter")

    last = ann.claim
    ann.press("ArrowLeft")
    page.get_by_text(boxed).wait_for()
    ann.send("2")
    ann.press("ArrowRight")
    page.get_by_text(last).wait_for()

    ann.open(link, codebook=False)
    assert not page.locator(".jk-codebook").count(), "the instructions open once"
    assert "then Ctrl+Enter" not in page.inner_text(".jk-answer")
    study.ok("pull")
    assert [(one.item, one.label, one.note or "") for one in study.log.records()] == [
        (items[plain], "yes", ""),
        (items[noted], "no", "1 or 2"),
        (items[boxed], "no", "from the box"),
    ]


def test_a_key_labels_an_item_that_was_skipped(lab, remote, ann):
    study = lab(size=2)
    items = {task.fields["claim"]: item for item, task in study.queue.tasks.items()}
    ann.open(remote(study.ok("push").out).link)
    skipped = ann.answer("Control+Space")
    study.ok("pull")
    following = ann.claim
    ann.press("ArrowLeft")
    ann.page.get_by_text("Was skipped").wait_for()
    ann.send("2")
    study.ok("pull")
    assert [(one.item, one.label) for one in study.log.records()] == [
        (items[skipped], None),
        (items[skipped], "no"),
    ]
    ann.press("ArrowRight")
    ann.page.get_by_text(following).wait_for()


def test_a_rubric_is_submitted_by_the_key_that_completes_it(tmp_path, remote, ann):
    study = started(tmp_path)
    study.judge()
    study.sample(n=2)
    ann.open(remote(repr(study.push())).link, codebook=False)
    for key in "215":  # the first answer is corrected, and the second comes last
        ann.press(key)
    ann.send("4")
    study.pull()
    assert labels(study) == {"accuracy": ["pass"], "safety": ["fail"], "tone": ["pass"]}


@pytest.mark.parametrize(
    ("grades", "keys"), [(range(1, 11), "1234567890"), (range(11), "0123456789a"), (range(-2, 3), "ab012")]
)
def test_no_digit_gives_another_number(lab, grades, keys):
    step = SET.replace('"set"', f'"scale"\nlabels = {list(grades)}')
    study = lab(size=1, step=step, rows=[{"secret_verdict": "1"}])
    assert study.queue.keys == dict(zip(map(str, grades), keys, strict=True))
