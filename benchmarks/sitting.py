"""How long a rater waits in Chromium: for the first item of `judgekit studio`, and for each later wave.

python -m benchmarks.sitting

Label Studio must be installed already. The labels are simulated: nine in ten repeat the verdict.
"""

import csv
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks import timing
from judgekit.labeling.studio import local

ROWS, WAVES = 2000, 3
OPEN = "() => fetch(`/judgekit/progress/${location.pathname.split('/')[2]}`).then(got => got.json())"
SHOWS_ANOTHER = "task => !Htx.noTask && !Htx.isLoading && Htx.task.id !== task"


def clocks() -> tuple[float, float]:
    """Read the time, and the CPU time of judgekit, the server and the browser together."""
    used = 0.0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            used += sum(child.cpu_times()[:4])
    return time.perf_counter(), used


def since(start: tuple[float, float]) -> str:
    clock, cpu = (now - then for now, then in zip(clocks(), start, strict=True))
    return f"{clock:.1f} s ({cpu:.1f} s of CPU, {timing.load()})"


def write_table(path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = ([at, f"Answer number {at}.", ("pass", "fail")[at % 2]] for at in range(ROWS))
        csv.writer(file).writerows([["id", "answer", "judge"], *rows])


@contextmanager
def first_item(browser: Browser, folder: Path, title: str) -> Iterator[Page]:
    """Run the command, and print the time until its first item is on the page."""
    command = [sys.executable, "-m", "judgekit", "studio", "rows.csv", "--study=study", "--port=0"]
    command += ["--rater=ann", "--question=Is the answer right?"]
    page, start = browser.new_page(), clocks()
    page.set_default_timeout(120_000)
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        try:
            if not any(b"/judgekit/enter" in line for line in process.stdout):
                sys.exit("`studio` printed no link.")
            linked = since(start)
            page.goto(local.running(folder / "study" / ".judgekit" / "studio").entrance)
            page.wait_for_selector(".jk-item")
            print(f"{title}: link {linked}, first item {since(start)}", flush=True)
            yield page
        finally:
            page.close()
            process.terminate()


def label_wave(page: Page) -> str:
    """Label what is open, and return the time from the last key to the next wave's first item."""
    for _ in range(page.evaluate(OPEN)["open"]):
        page.wait_for_function("() => !Htx.isSubmitting")
        page.wait_for_timeout(300)
        number = int(re.search(r"number (\d+)", page.inner_text(".jk-item"))[1])
        label = ("pass", "fail")[(number + (number // 2 % 10 == 0)) % 2]
        key = page.inner_text(f'.jk-answer label:has(input[name="{label}"]) kbd')
        task, start = page.evaluate("Htx.task.id"), clocks()
        page.keyboard.press(key)
        page.wait_for_function(SHOWS_ANOTHER, arg=task)
    return since(start)


def main() -> None:
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        write_table((folder := Path(scratch)) / "rows.csv")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with first_item(browser, folder, "a new study"):
            pass
        with first_item(browser, folder, "the same study again") as page:
            for wave in range(2, WAVES + 1):
                print(f"wave {wave}: {label_wave(page)}", flush=True)


if __name__ == "__main__":
    main()
