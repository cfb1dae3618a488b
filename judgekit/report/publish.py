"""Writing a report to its files."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from judgekit.errors import InputError
from judgekit.messages import option
from judgekit.results import Written
from judgekit.study import files
from judgekit.words import safe

if TYPE_CHECKING:
    from judgekit.analysis.results import Term
    from judgekit.report.findings import Findings


def written(result: Written) -> str:
    return "\n".join([*result.remarks, result.headline])


def page_path(
    file: str | Path | None, paper: str | Path | None, folder: Path, *, text: bool, spend: bool
) -> Path | None:
    """Check the options before any work. The suffix keeps a slip from overwriting a table."""
    page = Path(file or folder / "report.html") if file or not paper else None
    if page and (page.suffix.lower() not in (".html", ".htm") or page.is_dir()):
        raise InputError(f"{page}: a report is an HTML file. Give a name such as report.html.")
    if spend and not (text and page):
        raise InputError(
            f"{option('spend', True)} shows disagreements, and needs a page with text. Leave it out."
        )
    return page


def write(
    findings: "Findings", file: Path | None, folder: str | Path | None, spend: bool, terms: "Sequence[Term]"
) -> Written:
    """Write the page to `file`, and the files for a paper to `folder`, with the `terms` of an inference."""
    from judgekit.report import page, paper
    from judgekit.report.findings import of_term

    findings.analyses.extend(map(of_term, terms))
    remarks = []
    made = {Path(folder) / name: content for name, content in paper.files(findings)} if folder else {}
    listed = [step for step in findings.steps if step.listing]
    if spend and findings.of_study and listed:
        names = ", ".join(step.name for step in listed)
        remarks.append(f"Unblinded: the labels of {names} so far cannot admit a revised judge.")
    try:
        if file:
            files.replace(file, page.html(findings).encode())
        for path, content in made.items():
            files.replace(path, content)
        # A metric that is now withheld must not live on in an earlier run's table or figure.
        for path in Path(folder).iterdir() if folder else ():
            if paper.OURS.fullmatch(path.name) and path not in made:
                path.unlink()
    except OSError as error:
        raise InputError(
            f"{error.filename} cannot be written: {error.strerror}. Name another place."
        ) from None
    remarks += [f"Report: {file}", *findings.left_out] if file else []
    if any(step.listing and step.listing.shown for step in listed):
        remarks.append(
            "It holds items' text: read it before you commit or share it, "
            f"or leave that out with {option('text', False)}."
        )
    remarks += [f"For a paper: {len(made)} files in {folder}"] if folder else []
    headline = "\n\n".join(filter(None, [findings.caveat, findings.headline]))
    return Written(headline=headline, file=file, paper=[*made], remarks=[*map(safe, remarks)])
