"""Writing a report to its files."""

from collections.abc import Callable, Iterator
from pathlib import Path

from judgekit.errors import InputError
from judgekit.report import page, paper
from judgekit.report.findings import Findings
from judgekit.study import files
from judgekit.words import safe


def write(findings: Findings, file: Path | None, folder: Path | None, say: Callable[[str], None]) -> None:
    """The page to `file`, and the files for a paper to `folder`."""
    try:
        told = [*(_page(findings, file) if file else ()), *(_paper(findings, folder) if folder else ())]
    except OSError as error:
        raise InputError(
            f"{error.filename} cannot be written: {error.strerror}. Name another place."
        ) from None
    say("\n".join(map(safe, told)))


def _page(findings: Findings, file: Path) -> Iterator[str]:
    files.replace(file, page.html(findings).encode())
    yield f"Report: {file}"
    yield from findings.left_out
    if any(step.listing and step.listing.shown for step in findings.steps):
        yield "It holds items' text: read it before you commit or share it, or leave that out with --no-text."


def _paper(findings: Findings, folder: Path) -> Iterator[str]:
    made = dict(paper.files(findings))
    for name, content in made.items():
        files.replace(folder / name, content)
    # A metric that is now withheld must not live on in an earlier run's table or figure.
    for path in folder.iterdir():
        if paper.OURS.fullmatch(path.name) and path.name not in made:
            path.unlink()
    yield f"For a paper: {len(made)} files in {folder}"
