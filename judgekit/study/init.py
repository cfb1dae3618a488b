"""Starting a study, or adding a measure or a step to one."""

from collections.abc import Sequence
from importlib.resources import files as package
from pathlib import Path

import tomlkit

from judgekit.errors import InputError, suggest
from judgekit.judging.step import parse_step
from judgekit.measures import catalog
from judgekit.study import files, settings
from judgekit.study.folder import StudyFolder

DEFAULT_METRIC = "unsupported-claim-rate"


def init(
    root: Path, metrics: Sequence[str] = (), own_steps: Sequence[str] = ()
) -> tuple[StudyFolder, list[str]]:
    """Gives the study and the names of what was added. Nothing that is already there is changed."""
    built_in = catalog.metrics()
    for name in metrics:
        if name not in built_in:
            raise InputError(f'--measure: there is no metric "{name}". {suggest(name, built_in)}')
    if root.exists() and not root.is_dir():
        raise InputError(f"{root} is a file. Name a folder for the study.")
    path = root / settings.FILE
    if path.exists():
        text = settings.read(path)
        present = settings.parse(text)
    else:
        present, text = settings.Settings(), _template("study.toml")
        metrics = metrics or ([] if own_steps else [DEFAULT_METRIC])

    added = [name for name in dict.fromkeys(metrics) if name not in present.metrics]
    text += "".join(f"\n[metrics.{name}]  # {built_in[name].meaning}\n" for name in added)
    codebooks = {}
    for name in _steps_for(added):
        if name not in present.steps:
            declared = tomlkit.parse(catalog.step_file(name, ".toml"))
            if book := catalog.step_file(name, ".md"):
                codebooks[name] = book
                declared["codebook"] = _codebook_path(name)
            text += f"\n[steps.{name}]\n" + _under(f"steps.{name}", tomlkit.dumps(declared))
    for name in dict.fromkeys(own_steps):
        if name not in present.steps:
            declared_text = _template("step.toml").replace("CODEBOOK", _codebook_path(name))
            parse_step(name, tomlkit.parse(declared_text).unwrap())
            text += f"\n[steps.{tomlkit.key(name).as_string()}]\n{declared_text}"
            codebooks[name] = _template("codebook.md")
            added.append(name)

    for name, book in codebooks.items():
        if not (root / _codebook_path(name)).exists():
            files.replace(root / _codebook_path(name), book.encode())
    if added:
        files.replace(path, text.encode())
    return StudyFolder(root), added


def _steps_for(metrics: Sequence[str]) -> list[str]:
    """The steps that these metrics need, in the order in which they run."""
    chosen = [catalog.metrics()[name] for name in metrics]
    needed = {step for metric in chosen for step in (*metric.rests_on, *metric.also_runs)}
    return [step for measure in catalog.measures().values() for step in measure.steps if step in needed]


def _under(section: str, text: str) -> str:
    """A step's declaration, with its own tables moved under the step's section."""
    for key, value in tomlkit.parse(text).items():
        if isinstance(value, tomlkit.items.Table):
            text = text.replace(f"\n[{key}]\n", f"\n[{section}.{key}]\n")
    return text


def _codebook_path(step: str) -> str:
    return f"annotation/{step}/codebook.md"


def _template(name: str) -> str:
    return (package("judgekit.study") / "templates" / name).read_text(encoding="utf-8")
