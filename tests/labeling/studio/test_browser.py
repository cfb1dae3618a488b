"""Two users in Chromium against the real server. Their keys are pressed by this script."""

import json
import shutil

import pytest
from sklearn.metrics import cohen_kappa_score

from tests.labeling.lab import CUT_ROW, HOSTILE, SET

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = [
    pytest.mark.xdist_group("studio"),
    pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH"),
]


class Rater:
    def __init__(self, browser, url):
        self.page = browser.new_context().new_page()
        self.page.set_default_timeout(90_000)
        self.elsewhere = []
        self.page.route(lambda address: not address.startswith(url), self._refuse)

    def _refuse(self, route):
        self.elsewhere.append(route.request.url)
        route.abort()

    def enter(self, address, email, password):
        self.page.goto(address)
        self.page.fill("#email", email)
        self.page.fill("#password", password)
        with self.page.expect_navigation():
            self.page.keyboard.press("Enter")

    def open(self, address, codebook=True):
        self.page.goto(address)
        self.page.wait_for_selector(".jk")
        if codebook:
            self.page.wait_for_selector(".jk-codebook")
            self.page.keyboard.press("Escape")
            self.page.wait_for_selector(".jk-codebook", state="hidden")

    @property
    def claim(self):
        return self.page.inner_text(".jk-field .lsf-richtext")

    def press(self, key):
        """A key does nothing until the task has loaded, and a second press would undo it."""
        choice = self.page.locator(f'label:has(kbd:text-is("{key}")) input')
        for _ in range(60):
            self.page.keyboard.press(key)
            self.page.wait_for_timeout(500)
            if choice.is_checked():
                return
        pytest.fail(f"the key {key} chooses nothing")

    def send(self, keys=None):
        claim = self.claim
        with self.page.expect_response(lambda got: "/annotations" in got.url and got.request.method != "GET"):
            if keys:
                self.page.keyboard.press(keys)
            else:
                self.page.click('button[name="submit"]')
        return claim

    def answer(self, key, keys="Control+Enter"):
        """Answer the task on the screen, wait for the next, and give the claim that was answered."""
        self.press(key)
        claim = self.send(keys)
        self.page.wait_for_function(
            """claim => document.body.innerText.includes("completed")
                || (document.querySelector(".jk-field .lsf-richtext")?.innerText ?? claim) !== claim""",
            arg=claim,
        )
        return claim


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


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


def test_two_users_label_skip_edit_disagree_and_adjudicate(studio, lab, remote, browser, ann):
    study = lab(size=6, double=2, top='label_sources = ["simulated"]')
    project = remote(study.ok("push").out)
    items = {task.fields["claim"]: item for item, task in study.queue.tasks.items()}
    tasks = {task.data["claim"]: task.id for task in project.tasks()}
    cy = Rater(browser, studio.url)
    cy.enter(studio.invitation, "cy@example.org", "a-long-password-1")

    ann.open(project.link)
    edited = ann.answer("1")
    skipped = ann.answer("1", keys="Control+Space")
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
    ann.open(f"{studio.url}/projects/{project.id}/data?task={tasks[edited]}", codebook=False)
    ann.press("2")
    ann.send()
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
    ann.open(project.link)
    assert ann.page.inner_text(".jk-item").count(HOSTILE) == 3
    ann.page.click(".ant-collapse-header")
    ann.page.wait_for_selector(".ant-collapse-content .jk-text")
    assert ann.page.inner_text(".jk-item").count(HOSTILE) == 4
    assert ann.page.inner_text(".jk-answer h3").replace("\N{WORD JOINER}", "") == "List $claim <i>"
    assert not ann.page.locator(".jk img, .jk i").count()

    ann.page.fill('[name="entries"]', "read <b>$claim</b>\n=write")
    ann.send()
    study.ok("pull")
    assert list(study.labels().values()) == [["read <b>$claim</b>", "=write"]]
