"""From a promptfoo file to a decision in Chromium, with one command. A script presses the keys."""

import subprocess
import sys

import pytest

from judgekit import Study
from tests.labeling.sitting import SECRETS, is_right, promptfoo_file, waves
from tests.labeling.studio.rater import Rater

pytestmark = pytest.mark.xdist_group("sitting")
CLOSING = "That was the last item"


def test_waves_arrive_by_themselves_until_the_decision(tmp_path, browser):
    file, screens = promptfoo_file(tmp_path, errs_every=1000), []
    command = [sys.executable, "-m", "judgekit", "studio", str(file), "--rater", "ann", "--port", "0"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, encoding="utf-8") as run:
        try:
            link = next(line for line in run.stdout if line.startswith("Start labelling")).split()[-1]
            ann = Rater(browser, "/".join(link.split("/")[:3]))
            ann.open(link, codebook=False)
            assert not ann.page.locator(".jk-codebook").count(), "they would only repeat the question"
            claim = None
            while True:
                ann.page.wait_for_function(
                    """([claim, field, closing]) => document.body.innerText.includes(closing)
                        || (document.querySelector(field)?.innerText ?? claim) !== claim""",
                    arg=[claim, ".jk-field .lsf-richtext", CLOSING],
                    polling=50,
                )
                if CLOSING in (screen := ann.page.inner_text("body")):
                    break
                screens.append(screen)
                claim = ann.send("1" if is_right(screen) else "2")
            printed = run.communicate(timeout=90)[0]
        finally:
            run.terminate()
    study = Study(f"{file}.study")
    assert (run.returncode, ann.elsewhere) == (0, [])
    assert "admitted" in printed
    assert waves(study.root) >= 3
    assert study.validate().judges[0].labels == len(screens)
    assert all("The sum is right." in each for each in screens)
    assert any(" left" in each for each in screens)
    assert [word for word in SECRETS for each in screens if word in each] == []
