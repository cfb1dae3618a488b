"""Two users in Chromium against the real server. Their keys are pressed by this script."""

import json

import pytest
from sklearn.metrics import cohen_kappa_score

from tests.labeling.lab import CUT_ROW, HOSTILE, SET
from tests.labeling.studio.rater import Rater
from tests.study import test_rubric as rubric

pytestmark = pytest.mark.xdist_group("studio")
CLIPPED = """[...document.querySelectorAll(".jk *")]
    .filter((each) => getComputedStyle(each).overflow != "visible")
    .filter((each) => each.scrollHeight > each.clientHeight + 1 || each.scrollWidth > each.clientWidth + 1)
    .map((each) => each.className)"""
SAYS_MORE = """(() => {
    const top = (name) => document.querySelector(`.jk-item .${name}`).getBoundingClientRect().top;
    return top("jk-more") < Math.min(top("jk-end"), innerHeight);
})()"""


@pytest.fixture(scope="module")
def ann(browser, studio):
    rater = Rater(browser, studio.url)
    rater.enter(f"{studio.url}/user/login/", studio.login.email, studio.login.password)
    return rater


def test_a_cut_opens_where_it_stands(studio, lab, remote, ann):
    study = lab(size=1, rows=[CUT_ROW])
    ann.open(remote(study.ok("push").out).link)
    hidden = ann.page.locator(".jk-open").get_by_text("the line that was cut")
    assert not hidden.is_visible()
    ann.page.click(".jk-open summary")
    hidden.wait_for(state="visible")
    assert ann.page.locator(".jk-open").count() == 1
    assert ann.page.locator(".jk-open img").count() == 0


def test_a_long_item_is_never_clipped_and_a_rubric_fits_beside_it(tmp_path, remote, ann):
    text = "## Steps\n\n```\n" + "wide " * 200 + "\n```\n" + "A line.\n" * 60 + "The end."
    settings = rubric.SETTINGS.replace("{{ text }}", "{{ text }} {{ remark }}")
    study = rubric.started(
        tmp_path, settings=settings, frame=rubric.table(4).assign(text=text, remark=[*"abcd"])
    )
    study.judge()
    study.sample(n=1)
    ann.open(remote(repr(study.push())).link, codebook=False)
    page = ann.page
    assert page.inner_text(".jk-text h2") == "Steps"
    assert not page.evaluate(CLIPPED)
    assert page.evaluate(SAYS_MORE)
    page.get_by_text("The end.", exact=True).evaluate("line => line.scrollIntoView()")
    assert not page.evaluate(SAYS_MORE)
    ann.press("1")
    ann.press("4")
    ann.send("5")
    study.pull()
    assert rubric.labels(study) == {"accuracy": ["pass"], "safety": ["fail"], "tone": ["pass"]}


def test_two_users_label_skip_edit_disagree_and_adjudicate(studio, lab, remote, browser, ann):
    study = lab(size=6, double=2, top='label_sources = ["simulated"]')
    project = remote(study.ok("push").out)
    items = {task.fields["claim"]: item for item, task in study.queue.tasks.items()}
    cy = Rater(browser, studio.url)
    cy.enter(studio.invitation, "cy@example.org", "a-long-password-1")

    ann.open(project.link)
    edited = ann.answer("1")
    study.ok("pull", "--source", "simulated")
    ann.back()
    ann.send("2")
    ann.open(project.link, codebook=False)
    skipped = ann.answer("Control+Space")
    ann.press("f")
    ann.page.fill('[name="note"]', "cut short")
    ann.page.click(".jk-answer h3")
    flagged = ann.answer("2")
    plain, agreed, disputed = ann.answer("1"), ann.answer("1"), ann.answer("1")
    study.ok("pull", "--source", "simulated")

    # Ann's skip and the double share are left, and none of her answers shows.
    cy.open(project.link)
    assert not cy.page.locator(".jk input:checked").count()
    assert [cy.answer(key) for key in "212"] == [skipped, agreed, disputed]
    assert "1 tied" in study.ok("pull", "--source", "simulated").out

    ann.open(remote(study.ok("push").out, "adjudicate").link)
    assert ann.page.inner_text(".jk-given .lsf-richtext").split() == ["no", "yes"]
    assert ann.answer("2") == disputed
    study.ok("pull", "--source", "simulated")

    log = {(record.item, record.rater, record.event, record.label) for record in study.log.records()}
    assert len(study.log.records()) == len(log)
    assert log == {
        (items[edited], "ann", "new", "yes"),
        (items[edited], "ann", "edited", "no"),
        (items[skipped], "ann", "skip", None),
        (items[skipped], "cy", "new", "no"),
        (items[flagged], "ann", "new", "no"),
        (items[plain], "ann", "new", "yes"),
        (items[agreed], "ann", "new", "yes"),
        (items[agreed], "cy", "new", "yes"),
        (items[disputed], "ann", "new", "yes"),
        (items[disputed], "cy", "new", "no"),
        (items[disputed], "ann", "adjudication", "no"),
    }
    marked = study.queue.resolve()[items[flagged]]
    assert (marked.notes, marked.flags) == (["cut short"], {"bad_split"})
    assert all(record.seconds for record in study.log.records())
    assert ann.elsewhere == cy.elsewhere == []

    labels = ["yes" if row["claim"] in (plain, agreed) else "no" for row in study.rows]
    kappa = cohen_kappa_score(labels, [row["secret_verdict"] for row in study.rows])
    (step,) = json.loads(study.run("validate", "--json").out)["judges"]
    assert step["metrics"]["kappa"]["value"] == pytest.approx(kappa)


def test_markup_stays_text_on_the_screen_and_a_set_can_be_typed(lab, remote, ann):
    log = f"[a1] command Bash: {HOSTILE}\n  outcome: ok\n  | {HOSTILE}"
    step = SET.replace("{{ claim }}", "{{ claim }} {{ evidence }}") + 'more = ["background"]\n'
    step += 'question = "List $claim <i>"\n'
    study = lab(size=1, step=step, rows=[{"claim": HOSTILE, "evidence": log, "background": HOSTILE}])
    project = remote(study.ok("push").out)
    assert project.tasks()[0].data["claim"] == HOSTILE
    ann.open(project.link, codebook=False)
    spelled = HOSTILE.replace("\x1b", r"\x1b").replace("\x07", r"\x07")
    assert ann.page.inner_text(".jk-item").count(spelled) == 3
    ann.page.click(".ant-collapse-header")
    ann.page.wait_for_selector(".ant-collapse-content .jk-text")
    assert ann.page.inner_text(".jk-item").count(spelled) == 4
    assert ann.page.inner_text(".jk-answer h3").replace("\N{WORD JOINER}", "") == "List $claim <i>"
    assert not ann.page.locator(".jk img, .jk i").count()

    ann.page.fill('[name="entries"]', "read <b>$claim</b>\n=write")
    ann.send()
    study.ok("pull")
    assert list(study.labels().values()) == [["read <b>$claim</b>", "=write"]]
