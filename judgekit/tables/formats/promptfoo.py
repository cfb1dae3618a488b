"""promptfoo's results as JSON, JSON Lines or YAML: a result for each test, prompt and provider."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec

from judgekit.messages import Message
from judgekit.tables.formats.cases import (
    PASS_FAIL,
    Grade,
    Grader,
    JudgedCase,
    Rating,
    as_text,
    numbered,
    own_id,
)
from judgekit.tables.formats.export_file import ExportFile

TOOL = "promptfoo"
GRADER_FAILED = re.compile(
    r"(\w+ )?API (call |response )?error|Could not (extract JSON|perform remote grading)|No output$|"
    r"Error parsing output|[\w-]+ produced malformed response|LLM-proposed evaluation|"
    r"LLM does not propose|G-Eval (steps|result|\w+ call) |Error: |Rate limit exceeded|Request timed out"
)
"""How the reason of a failed grader starts. Only some assertions, in later versions, also flag it."""
MANUAL = "Manual result"
_BY_A_MODEL = re.compile(
    "rubric|model-graded|factuality|g-eval|relevance|context-|select-best|goal-success|redteam|moderation|"
    "classifier|^(not-)?pi$"
)
_PLUMBING = re.compile("api|basePath|headers|env|organization", re.IGNORECASE)


class _CamelCased(msgspec.Struct, rename="camel", gc=False):
    pass


class _Assertion(_CamelCased):
    type: str = ""
    metric: str | None = None
    value: Any = None
    threshold: float | None = None
    weight: float | None = None
    provider: Any = None
    rubric_prompt: Any = None


class _GraderMarks(_CamelCased):
    grader_error: Any = None
    assertion_set: _Assertion | None = None


class _Graded(_CamelCased):
    passed: bool | None = msgspec.field(name="pass", default=None)
    score: float | None = None
    reason: Any = None
    assertion: _Assertion | None = None
    metadata: _GraderMarks | None = None
    component_results: "list[_Graded | None] | None" = None


class _Options(_CamelCased):
    provider: Any = None
    rubric_prompt: Any = None


class _Test(_CamelCased):
    description: Any = None
    vars: dict[str, Any] | None = None
    metadata: dict[str, Any] | None = None
    options: _Options | None = None


class _Named(_CamelCased):
    id: str | None = None
    label: str | None = None
    raw: Any = None


class _Response(_CamelCased):
    output: Any = None


class _TestResult(_CamelCased):
    test_idx: int | None = None
    prompt_idx: int | None = None
    test_case: _Test | None = None
    vars: dict[str, Any] | None = None
    prompt: _Named | None = None
    provider: _Named | None = None
    response: _Response | None = None
    grading_result: _Graded | None = None


class _Config(_CamelCased):
    default_test: _Test | str | None = None


class _EvalSummary(_CamelCased):
    results: list[_TestResult] = []


def matches(file: ExportFile) -> bool:
    if file.is_table:
        return False
    if file.has("testIdx", "promptIdx") or file.has("evalId", "results"):
        return True
    # The summary alone has the keys of an Inspect log, whose results are no list.
    if file.has("results", "stats", "version"):
        return not file.inner("results").is_document
    return file.inner("results").has("results", "stats")


def read(file: ExportFile) -> Iterator[JudgedCase]:
    if not file.has("results"):
        results = file.records(_TestResult)
    elif file.has("stats"):  # the summary alone, as the Node package returns it
        results = file.value("results", list[_TestResult], [])
    else:
        results = file.value("results", _EvalSummary, _EvalSummary()).results
    default = file.value("config", _Config, _Config()).default_test
    options = (default.options if isinstance(default, _Test) else None) or _Options()
    systems, seen = _systems(results), Counter[str]()
    tests: dict[int, list[tuple[str, _TestResult]]] = defaultdict(list)
    for system, result in zip(systems, results, strict=True):
        tests[seen[system] if result.test_idx is None else result.test_idx].append((system, result))
        seen[system] += 1
    described = {place: _described(runs[0][1]) for place, runs in sorted(tests.items())}
    parts = [list(_assertions(result.grading_result)) for result in results]
    graded = any(_BY_A_MODEL.search(kind) for each in parts for _, kind, _ in each)
    parts_of, left_out = dict(zip(map(id, results), parts, strict=True)), set()
    for (place, (_, variables)), (name, group) in zip(described.items(), name_tests(described), strict=True):
        for system, result in sorted(tests[place], key=lambda run: run[1].prompt_idx or 0):
            test = result.test_case or _Test()
            fields = own_fields((test.metadata or {}) | variables, len(seen))
            output = result.response and result.response.output
            case = JudgedCase(name, result.prompt and result.prompt.raw, output, fields=fields)
            case.system, case.group = system, group
            criteria = defaultdict(list)
            for metric, kind, part in parts_of[id(result)]:
                if kind == "human":
                    case.ratings = [Rating("", PASS_FAIL.get(part.passed), saw_verdict=True)]
                elif metric or not graded or _BY_A_MODEL.search(kind):
                    criteria[_rendered(metric, variables) or kind].append(part)
                else:
                    left_out.add(kind)
            case.grades = [_grade(*each, test.options or options, options) for each in criteria.items()]
            yield case
    if left_out:
        file.notes.append(Message("exports.code_checks", kinds=sorted(left_out)))


def name_tests(tests: Mapping[int, tuple[str | None, dict[str, Any]]]) -> Iterator[tuple[str, str]]:
    """Give each test, with its description and variables, an id and the id of its first repeat."""
    names = [name or own_id(variables) or str(place) for place, (name, variables) in tests.items()]
    if len(set(names)) < len(names):  # a description may name a kind of test
        names = [
            own_id(variables) or name for name, (_, variables) in zip(names, tests.values(), strict=True)
        ]
    first: dict[bytes, str] = {}
    for name, test in zip(numbered(names, [""] * len(names)), tests.values(), strict=True):
        yield name, first.setdefault(msgspec.json.encode(test), name)


def own_fields(variables: dict[str, Any], systems: int) -> dict[str, Any]:
    """Return a test's variables as fields. A label among them cannot be about several systems' outputs."""
    return {
        f"data_{name}" if systems > 1 and name.casefold().startswith("human") else name: value
        for name, value in variables.items()
    }


def _described(result: _TestResult) -> tuple[str | None, dict[str, Any]]:
    test = result.test_case or _Test()
    variables = test.vars or result.vars or {}
    return as_text(test.description), {key: one for key, one in variables.items() if not key.startswith("_")}


def _systems(results: list[_TestResult]) -> list[str]:
    """Name each result's system as the CSV's header does. Two that look alike are numbered."""
    keys = []
    for result in results:
        provider, prompt = result.provider or _Named(), result.prompt or _Named()
        keys.append((result.prompt_idx or 0, f"[{provider.label or provider.id or ''}] {prompt.label or ''}"))
    names, seen = {}, Counter[str]()
    for key in sorted(set(keys)):
        seen[key[1]] += 1
        names[key] = key[1].strip() + (f" ({seen[key[1]]})" if seen[key[1]] > 1 else "")
    return [names[key] for key in keys]


def _assertions(whole: _Graded | None) -> Iterator[tuple[str | None, str, _Graded]]:
    """Yield the metric, the type and the result of each assertion. A set's members also follow it, flat."""
    if whole is None:
        return
    parts = [part for part in whole.component_results or [whole] if part]
    at = 0
    while at < len(parts):
        part, members = parts[at], [one for one in parts[at].component_results or () if one]
        following = parts[at + 1 : at + 1 + len(members)]
        flat = [(one.passed, one.reason) for one in following] == [
            (one.passed, one.reason) for one in members
        ]
        at += 1 + flat * len(members)
        own = part.assertion or (part.metadata or _GraderMarks()).assertion_set
        # A set with neither a name nor a threshold only brackets its members.
        counts = own is not None and (own.type != "assert-set" or own.metric or own.threshold is not None)
        kinds = [one.assertion.type for one in members if one.assertion and not one.assertion.metric]
        if own and counts:
            yield own.metric, next(filter(_BY_A_MODEL.search, kinds), own.type), part
        for member in members:
            inner = member.assertion
            if inner and (not counts or (own and inner.metric not in (None, own.metric))):
                yield inner.metric, inner.type, member


def _rendered(metric: str | None, variables: dict[str, Any]) -> str | None:
    if metric and "{{" in metric:
        return re.sub(r"\{\{\s*(\w+)\s*\}\}", lambda found: str(variables.get(found[1], "")), metric)
    return metric


def _grade(criterion: str, parts: Sequence[_Graded], options: _Options, default: _Options) -> Grade:
    """Combine the assertions of one metric, which passes if they all do."""
    leaves = [leaf for part in parts for leaf in (part, *(part.component_results or ())) if leaf]
    assertions = [leaf.assertion for leaf in leaves if leaf.assertion]
    models: dict[str, None] = {}
    rubrics = dict.fromkeys(as_text(one.value) for one in assertions)
    settings = []
    for one in assertions:
        settings.append([one.type, one.threshold])
        if _BY_A_MODEL.search(one.type):
            model, config = _model(one.provider or options.provider or default.provider)
            models[model] = None
            settings[-1] += [config, one.rubric_prompt or options.rubric_prompt or default.rubric_prompt]
    settings += [
        [leaf.metadata.assertion_set.threshold]
        for leaf in leaves
        if leaf.metadata and leaf.metadata.assertion_set
    ]
    grader = Grader(" and ".join(filter(None, models)), "\n".join(filter(None, rubrics)), str(settings))
    reason = "\n".join(as_text(part.reason) or "" for part in parts)
    if any(map(_failed, leaves)):
        return Grade(criterion, None, None, reason, grader)
    score = sum(part.score or 0 for part in parts) / len(parts)
    if assertions and all(
        one.weight == 0 for one in assertions
    ):  # promptfoo passes these, whatever the judge said
        return Grade(criterion, score, None, reason, grader)
    return Grade(criterion, PASS_FAIL[all(part.passed for part in parts)], score, reason, grader)


def _failed(part: _Graded) -> bool:
    if part.passed is None or (part.metadata and part.metadata.grader_error):
        return True
    by_a_model = part.assertion and _BY_A_MODEL.search(part.assertion.type)
    return bool(by_a_model and not part.score and GRADER_FAILED.match(as_text(part.reason) or ""))


def _model(provider: Any) -> tuple[str, object]:
    """Return a grader's name, and its settings but for keys and addresses."""
    if not isinstance(provider, dict):
        return as_text(provider) or "", None
    if "text" in provider:
        return _model(provider["text"])
    config = provider.get("config")
    settings = sorted(config.items()) if isinstance(config, dict) else []
    name = provider.get("id") or provider.get("modelName") or provider.get("label")
    return as_text(name) or "", [pair for pair in settings if not _PLUMBING.match(pair[0])] or None
