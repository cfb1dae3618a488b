"""Starting a study, or adding a measure or a step to one."""

import re
from importlib.resources import files as package
from pathlib import Path

import tomlkit

from judgekit.errors import InputError, suggest
from judgekit.judging.step import parse_step
from judgekit.measures import catalog
from judgekit.messages import option
from judgekit.results import Result
from judgekit.study import files, settings
from judgekit.study.folder import StudyFolder

DEFAULT_METRIC = "unsupported-claim-rate"
_TABLE = re.compile(r"^\[(\w+)\]$", re.MULTILINE)


class Setup(Result):
    """What `Study.init` did."""

    TEXT = "ingesting:setup"

    folder: str
    """The study's folder, as it was given."""
    added: list[str]
    """The metrics and the steps of your own that are new. Empty if the study is unchanged."""
    own_steps: list[str]
    """The steps of your own that were asked for."""
    metrics: list[str]
    """Every metric that the study now has."""


def init(root: Path, metrics: list[str], own_steps: list[str]) -> Setup:
    """Append to judgekit.toml the metrics and steps that it lacks, and write their codebooks."""
    built_in, root = catalog.metrics(), root.expanduser()
    for name in metrics:
        if name not in built_in:
            raise InputError(f"{option('measure', name)}: there is no such metric. {suggest(name, built_in)}")
    if root.exists() and not root.is_dir():
        raise InputError(f"{root} is a file. Name a folder for the study.")
    path = root / settings.FILE
    if path.exists():
        text = settings.read(path)
        present = settings.parse(text)
    else:
        present, text = settings.Settings(), template("study.toml")
        if not metrics and not own_steps:
            metrics = [DEFAULT_METRIC]

    added = [name for name in dict.fromkeys(metrics) if name not in present.metrics]
    text += "".join(f"\n[metrics.{name}]  # {built_in[name].meaning}\n" for name in added)
    codebooks = {}
    for name in _steps_for(added):
        if name not in present.steps:
            declared = tomlkit.parse(catalog.step_file(name, ".toml"))
            codebooks[name] = catalog.step_file(name, ".md")
            if codebooks[name]:
                declared["codebook"] = codebook_path(name)
            # The step's own tables, such as [meanings], move under its section.
            text += f"\n[steps.{name}]\n" + _TABLE.sub(rf"[steps.{name}.\1]", tomlkit.dumps(declared))
    for name in dict.fromkeys(own_steps):
        if name not in present.steps:
            declared_text = template("step.toml").replace("CODEBOOK", codebook_path(name))
            parse_step(name, tomlkit.parse(declared_text).unwrap())
            text += f"\n[steps.{tomlkit.key(name).as_string()}]\n{declared_text}"
            codebooks[name] = template("codebook.md")
            added.append(name)

    for name, book in codebooks.items():
        if book and not (root / codebook_path(name)).exists():
            files.replace(root / codebook_path(name), book.encode())
    if added:
        files.replace(path, text.encode())
    return Setup(folder=str(root), added=added, own_steps=own_steps, metrics=list(StudyFolder(root).metrics))


def _steps_for(metrics: list[str]) -> list[str]:
    """List the steps that these metrics need, in the order in which they run."""
    chosen = [catalog.metrics()[name] for name in metrics]
    needed = {step for metric in chosen for step in (*metric.rests_on, *metric.also_runs)}
    return [step for measure in catalog.measures().values() for step in measure.steps if step in needed]


def codebook_path(step: str) -> str:
    return f"annotation/{step}/codebook.md"


def template(name: str) -> str:
    return (package("judgekit.study") / "templates" / name).read_text(encoding="utf-8")
