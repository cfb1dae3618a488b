"""Inspect's log, as JSON or as an `.eval` archive: a case for each sample and epoch."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import msgspec

from judgekit.messages import Message
from judgekit.tables.formats.cases import Grade, Grader, JudgedCase, Rating, as_text
from judgekit.tables.formats.export_file import ExportFile

TOOL = "Inspect"
# As Inspect scores them: N, no answer, counts as incorrect.
_GRADES = {"C": "pass", "I": "fail", "N": "fail", "P": "partial"}
_FAILED = ("grader_failed", "scoring_failed", "excluded")
_PROMPTS_COMPARED = 50


class _ScoreMetadata(msgspec.Struct, gc=False):
    grading: Any = None


class _Edit(msgspec.Struct, gc=False):
    value: Any = "UNCHANGED"
    explanation: str | None = None
    reason: str | None = None
    provenance: dict[str, Any] | None = None


class _SampleScore(_Edit):
    metadata: _ScoreMetadata | None = None
    history: list[_Edit] = []


class _Output(msgspec.Struct, gc=False):
    completion: str | None = None
    choices: msgspec.Raw = msgspec.Raw(b"[]")


class _Sample(msgspec.Struct, gc=False):
    id: str | int
    epoch: int = 1
    input: Any = None
    choices: list[str] | None = None
    target: Any = None
    output: _Output | None = None
    scores: dict[str, _SampleScore] | None = None
    metadata: dict[str, Any] | None = None
    attachments: msgspec.Raw = msgspec.Raw(b"{}")


class _Scorer(msgspec.Struct, gc=False):
    name: str
    options: dict[str, Any] | None = None


class _Dataset(msgspec.Struct, gc=False):
    sample_ids: list[str | int] | None = None


class _Eval(msgspec.Struct, gc=False):
    dataset: _Dataset | None = None
    scorers: list[_Scorer] | None = None
    model_roles: dict[str, Any] | None = None


def matches(file: ExportFile) -> bool:
    return file.inner("eval").has("task", "model")


def read(file: ExportFile) -> Iterator[JudgedCase]:
    samples = file.value("samples", list[_Sample], [])
    run = file.value("eval", _Eval, _Eval())
    # Samples are logged as they finish. The dataset's order is the same in every run.
    places = {name: at for at, name in enumerate((run.dataset and run.dataset.sample_ids) or ())}
    for sample in samples:
        places.setdefault(sample.id, len(places))
    samples.sort(key=lambda sample: (places[sample.id], sample.epoch))
    if (status := file.value("status", str, "started")) != "success":
        file.notes.append(Message("exports.unfinished", status=status))
    graders = _graders(run, samples)
    repeated = len({sample.epoch for sample in samples}) > 1
    for sample in samples:
        name = f"{sample.id}_epoch_{sample.epoch}" if repeated else str(sample.id)
        grades, ratings = [], []
        for scorer, score in (sample.scores or {}).items():
            # An edit keeps the scorer's own score as the first entry of the history.
            first = score.history[0] if score.history else score
            value = None if first.provenance else first.value
            unread = first.reason in _FAILED or (first.explanation or "").startswith("Grade not found")
            for criterion, verdict in _verdicts(scorer, value, len(graders)):
                reason = _attached(first.explanation, sample)
                grades.append(Grade(criterion, None if unread else verdict, None, reason, graders[scorer]))
            for edit in score.history:
                if edit.provenance and edit.value != "UNCHANGED":
                    author = str(edit.provenance.get("author"))
                    labels = _verdicts(scorer, edit.value, len(graders))
                    ratings += [Rating(*label, author, saw_verdict=True) for label in labels]
        group = str(sample.id) if repeated else None
        yield JudgedCase(name, *_texts(sample), grades, sample.metadata, ratings, group=group)


def _verdicts(scorer: str, value: Any, scorers: int) -> Iterator[tuple[str, object]]:
    """Yield a score's criteria with their verdicts. A score that is an object has one for each key."""
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _verdicts(key if scorers == 1 else f"{scorer}_{key}", part, scorers)
    else:
        yield scorer, _GRADES.get(value, value) if isinstance(value, str) else value


def _texts(sample: _Sample) -> tuple[object, object, object, object]:
    """Return a sample's input, output, target and choices."""
    output = sample.output.completion if sample.output else None
    if sample.output and not output:  # earlier versions have the message alone
        choices = msgspec.json.decode(sample.output.choices, type=list[dict[str, dict[str, Any] | Any]])
        output = _content(choices[0].get("message"), sample) if choices else None
    given = sample.input
    if isinstance(given, list):
        given = "\n\n".join(
            f"{one.get('role')}: {_content(one, sample)}" for one in given if isinstance(one, dict)
        )
    return _attached(given, sample), _attached(output, sample), sample.target, sample.choices


def _content(message: Any, sample: _Sample) -> str:
    content = message.get("content") if isinstance(message, dict) else message
    blocks = content if isinstance(content, list) else [content]
    texts = (block.get("text") if isinstance(block, dict) else block for block in blocks)
    return "\n".join(_attached(text, sample) for text in texts if isinstance(text, str))


def _attached(text: Any, sample: _Sample) -> Any:
    if isinstance(text, str) and text.startswith("attachment://"):
        attachments = msgspec.json.decode(sample.attachments, type=dict[str, str])
        return attachments.get(text.removeprefix("attachment://"), text)
    return text


def _graders(run: _Eval, samples: list[_Sample]) -> dict[str, Grader]:
    """Describe each scorer. Its rubric is what its grading prompts have in common."""
    prompts: dict[str, list[list[str]]] = defaultdict(list)
    models: dict[str, set[str]] = {}
    for sample in samples:
        for scorer, score in (sample.scores or {}).items():
            models.setdefault(scorer, set())
            grading = score.metadata and score.metadata.grading
            if isinstance(grading, list) and grading and isinstance(grading[-1], dict):
                models[scorer].add(str(grading[-1].get("model") or ""))
                if len(prompts[scorer]) < _PROMPTS_COMPARED:
                    prompts[scorer].append(_template_lines(grading[0], sample))
    declared: dict[str, dict[str, Any]] = {}
    for one in run.scorers or ():  # a second scorer of one name has its scores under NAME1
        names = (one.name + str(copy or "") for copy in range(len(declared) + 1))
        declared[next(name for name in names if name not in declared)] = one.options or {}
    graders = {}
    for scorer, answering in models.items():
        options = dict(declared.get(scorer, {}))
        role = (
            (run.model_roles or {}).get(str(options.get("model_role", "grader"))) if prompts[scorer] else None
        )
        model = _model(options.pop("model", None) or role) or " and ".join(sorted(answering - {""}))
        common = set.intersection(*map(set, prompts[scorer] or [[]]))
        rubric = "\n".join(line for line in next(iter(prompts[scorer]), []) if line in common)
        rubric = rubric or as_text(options.get("instructions") or options.get("template")) or ""
        graders[scorer] = Grader(model, rubric, str(sorted(options.items())) if options else "")
    return graders


def _template_lines(prompt: Any, sample: _Sample) -> list[str]:
    """Return the lines of a grading prompt but for the sample's own, bare or as in `[Criterion]: TARGET`."""
    own = {line for text in _texts(sample) for line in (as_text(text) or "").splitlines() if line}
    lines = _content(prompt, sample).splitlines()
    return [line for line in lines if line.strip() and own.isdisjoint((line, line.partition("]: ")[2]))]


def _model(given: Any) -> str:
    if isinstance(given, list):
        return " and ".join(map(_model, given))
    return _model(given.get("model")) if isinstance(given, dict) else as_text(given) or ""
