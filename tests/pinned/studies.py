"""The pinned cases on studies. Each yields its outputs by name, and runs in an empty folder."""

import json
import zlib
from pathlib import Path

import pandas as pd

import judgekit
from tests.commands import invoke
from tests.pinned import simulated
from tests.pinned.loopback import API_BASE, model_at_api_base
from tests.pinned.simulated import CLASSES, GRADES, SIDES, SUPPORT, items
from tests.pinned.tables import command

CASES = {}
CHOICE = {"labels": ["pass", "fail"], "positive": "pass"}
MERGED = {
    "labels": SUPPORT,
    "positive": "supported",
    "merge": {"contradicted": "unsupported"},
    "exclude": ["not_checkable"],
}


def case(function):
    CASES[f"study_{function.__name__}"] = function
    return function


def ok(*args):
    done = invoke(*args)
    assert done.exit_code == 0, done.output


def write(path, text):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(text, encoding="utf-8", newline="\n")


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value)


def declare(*, double_labelled=0.0, rate_of=None, **step):
    """Write judgekit.toml, with the one step `check`."""
    lines = ["format = 1", 'label_sources = ["simulated"]', f"double_labelled = {double_labelled}"]
    if rate_of:
        lines += ["[metrics.rate]", 'step = "check"', f"label = {toml(rate_of)}"]
    step = {"prompt": "Judge this. {{ text }}"} | step
    lines += ["[steps.check]", *(f"{key} = {toml(value)}" for key, value in step.items())]
    write("judgekit.toml", "\n".join([*lines, ""]))


def ingest(frame, *options, name="items.csv"):
    frame.to_csv(name, index=False)
    ok("ingest", name, *options)


def start(frame, *options, **settings):
    declare(**settings)
    ingest(frame, *options)
    ok("judge")


def answers(frame, column="truth"):
    return dict(zip(frame["text"], frame[column], strict=True))


def label(given, rater="ann", *, field="text", edit=lambda sheet: sheet, step="check"):
    """Fill in a rater's open tasks through a sheet. `given` maps the text of `field` to a SIMULATED label."""
    ok("label", step, "--export", "sheet.csv", "--rater", rater)
    sheet = pd.read_csv("sheet.csv", dtype=str, keep_default_na=False).sort_values("item_id")
    sheet["label"] = [given[text] for text in sheet[field]]
    edit(sheet.reset_index(drop=True)).to_csv("sheet.csv", index=False)
    ok("label", step, "--import", "sheet.csv", "--rater", rater, "--source", "simulated")
    Path("sheet.csv").unlink()


def manifest(path):
    """Return a wave's manifest, with its items as the starts of their ids, and a checksum of the rest."""
    wave = json.loads(path.read_text(encoding="utf-8"))
    drawn = wave["items"]

    def ids(chosen):
        return " ".join(item["id"][:4] for item in drawn if chosen(item))

    whole = [[item["id"], item["stratum"], item["verdicts"]] for item in drawn]
    return wave | {
        "items": ids(lambda item: True),
        "dev": ids(lambda item: item.get("dev")),
        "two_raters": ids(lambda item: item.get("raters", 1) == 2),
        "items_crc": zlib.crc32(json.dumps(whole).encode()),
    }


def draw(n=None):
    output = command("sample", *(["-n", n] if n else []))
    path = max(Path("samples/check").glob("wave-*.json"))
    yield f"sample {path.stem}", output
    yield path.stem, manifest(path)


def waves(given, *sizes):
    for size in sizes:
        yield from draw(size)
        label(given)


def ledger():
    """Return the looks at the labels, which are the events that release 0.1.0 recorded."""
    entries = map(json.loads, Path("reports/ledger.jsonl").read_text(encoding="utf-8").splitlines())
    return [entry for entry in entries if entry["event"] in ("tested", "spent")]


def figures(name, **options):
    try:
        return judgekit.metric(name, **options).to_dict("records")
    except judgekit.WithheldError as error:
        return {"withheld": error.decision}


def decided():
    yield "validate", command("validate")
    yield "estimate", command("estimate")
    yield "gate", command("gate")
    yield "ledger", ledger()


@case
def column_judge_in_planned_waves():
    frame = items(n=600)
    start(frame, model="column:good", rate_of="fail", **CHOICE)
    yield "gate before", command("gate")
    yield "plan before", command("plan", "--width", 0.15)
    yield from waves(answers(frame), None)
    yield "validate early", command("validate")
    yield "metric early", figures("rate")
    yield from waves(answers(frame), None)
    yield "plan midway", command("plan")
    yield from waves(answers(frame), 80)
    yield from decided()
    yield "metrics.json", json.loads(Path("reports/metrics.json").read_text(encoding="utf-8"))
    yield "sample once decided", command("sample")
    yield "estimate by", command("estimate", "--by", "topic")
    yield "metric by", figures("rate", by=["topic"])


@case
def strata_groups_and_slices():
    frame = items()
    start(frame, "--group", "visit", model="column:good", strata=["topic"], by=["topic"], **CHOICE)
    yield from waves(answers(frame), 60, 100)
    yield from decided()
    yield "estimate by", command("estimate", "--by", "topic")


@case
def signal_judge_and_column():
    frame = items(n=600)
    start(frame, model="column:lax", signal=["column:fair", "confidence"], **CHOICE)
    yield from waves(answers(frame), 100, 50)
    yield from decided()


@case
def two_judges():
    frame = items()
    start(frame, model=["column:lax", "column:good"], **CHOICE)
    yield from waves(answers(frame), None, 140)
    yield from decided()


@case
def several_classes():
    frame = items(CLASSES, first_share=0.3)
    start(frame, model="column:good", labels=CLASSES, rate_of="login")
    yield from waves(answers(frame), 50, 130)
    yield from decided()


@case
def two_raters_with_merge_and_exclude():
    frame = items(SUPPORT)
    start(frame, model="column:good", double_labelled=0.5, rate_of="unsupported", **MERGED)
    for size in (60, 140):
        yield from draw(size)
        label(answers(frame, "ann"))
        label(answers(frame, "bob"), "bob")
    yield from decided()


@case
def two_raters_on_a_scale():
    frame = simulated.grades()
    start(frame, model="column:good", answer="scale", labels=GRADES, double_labelled=1.0)
    for size in (40, 80):
        yield from draw(size)
        label(answers(frame, "ann"))
        label(answers(frame, "poor"), "bob")
    yield from decided()


@case
def flags_skips_and_open_tasks():
    def edit(sheet):
        sheet.loc[:1, "label"] = "skip"
        sheet.loc[2:3, "label"] = "can't tell"
        return sheet.assign(flags=["garbled" if at % 12 == 5 else "" for at in sheet.index])

    frame = items()
    frame.loc[::50, "good"] = None
    start(frame, model="column:good", flags={"garbled": "The text is garbled"}, **CHOICE)
    yield from draw(140)
    label(answers(frame), edit=edit)
    yield from draw(30)
    label(answers(frame), edit=lambda sheet: sheet[:20])
    yield from decided()
    yield "status", command("status")


@case
def revised_judge():
    frame = items()
    start(frame, model="column:lax", **CHOICE)
    yield from waves(answers(frame), 80)
    yield "gate at first", command("gate")
    declare(model="column:good", **CHOICE)
    yield "gate once revised", command("gate")
    ok("judge")
    yield "validate on reused labels", command("validate")
    yield from waves(answers(frame), 90)
    yield from decided()


@case
def drifting_batch():
    first, later = items(), items(n=200, seed=1, start=400, first_share=0.15)
    start(first, model="column:good", **CHOICE)
    yield from waves(answers(first), 130)
    yield "gate at first", command("gate")
    ingest(later, name="later.csv")
    ok("judge")
    yield "gate once drifted", command("gate")
    yield from waves(answers(first) | answers(later), None)
    yield from decided()


@case
def imported_verdicts():
    frame = items(n=200)
    declare(**CHOICE)
    ingest(frame)
    frame[["id"]].assign(verdict=frame["fair"]).to_csv("verdicts.csv", index=False)
    ok("judge", "check", "--from", "verdicts.csv")
    yield from waves(answers(frame), 40)
    yield "estimate", command("estimate")


@case
def panel():
    frame = items(SUPPORT, 250)
    start(frame, model=["column:good", "column:fair", "column:cy"], panel=True, **MERGED)
    yield from waves(answers(frame), 40, 90)
    yield from decided()


@case
def model_judge():
    frame = items(n=120)
    verdicts = answers(frame, "good")
    with model_at_api_base(lambda call: {"reason": "simulated", "verdict": verdicts[call.fields["text"]]}):
        start(frame, model="openai/mock", api_base=API_BASE, **CHOICE)
    yield from waves(answers(frame), 24, 86)
    yield from decided()


@case
def pairwise_python_file():
    frame = items(SIDES, 200, first_share=0.4)
    frame = frame.assign(first=frame["text"] + " a", second=frame["text"] + " b")
    write("pinned_file.py", 'def judge(fields):\n    return fields["good"]\n')
    prompt = "Which is better? {{ text }} {{ first }} {{ second }}"
    step = {"answer": "pairwise", "pair": SIDES[:2], "prompt": prompt, "both_orders": False}
    start(frame, model="python:pinned_file:judge", **step)
    yield from waves(answers(frame), 30, 100)
    yield from decided()


@case
def sets_python_package():
    frame = simulated.sets()
    write("pinned_package/__init__.py", "from pinned_package.reading import judge\n")
    write(
        "pinned_package/reading.py",
        'import json\n\ndef judge(fields):\n    return json.loads(fields["good"])\n',
    )
    start(frame, model="python:pinned_package:judge", answer="set")
    yield from waves(answers(frame), None, 40)
    yield from decided()


@case
def generated_pieces():
    frame = items(n=80)
    write(
        "pinned_pieces.py",
        'def judge(fields):\n    return [{"piece": fields["text"] + end} for end in "ab"]\n',
    )
    start(frame, model="python:pinned_pieces:judge", answer="generated")
    pieces = [text + end for text in frame["text"] for end in "ab"]
    given = {piece: "accept" if at % 25 else "reject" for at, piece in enumerate(pieces)}
    for size in (None, 60):
        yield from draw(size)
        label(given, field="piece")
    yield from decided()


@case
def fingerprints():
    """A fingerprint comes from the committed files alone, so no judge runs here."""
    write("pinned_helper.py", 'LABEL = "pass"\n')
    write(
        "pinned_importer.py", "import pinned_helper\n\ndef judge(fields):\n    return pinned_helper.LABEL\n"
    )
    write("codebook.md", "Pass what is right.\n")
    model = {"model": "openai/mock", "api_base": API_BASE}
    steps = {
        "choice": model | CHOICE,
        "no api_base": {"model": "openai/mock"} | CHOICE,
        "settings and window": model | CHOICE | {"settings": {"temperature": 0.5}, "window": 4000},
        "codebook": model | CHOICE | {"prompt": "{{ codebook }} {{ text }}", "codebook": "codebook.md"},
        "citations": model | MERGED | {"prompt": "{{ evidence }} {{ claim }}", "cite": True},
        "scale": model | {"answer": "scale", "labels": [1, 2, 3]},
        "pairwise": model
        | {"answer": "pairwise", "pair": ["a", "b"], "prompt": "{{ a }} or {{ b }}?", "both_orders": False},
        "set": model | {"answer": "set"},
        "generated": model | {"answer": "generated", "piece": {"question": "its text", "kind": ["a", "b"]}},
        "panel of models": model | MERGED | {"model": ["openai/a", "openai/b", "openai/c"], "panel": True},
        "function with an import": CHOICE | {"model": "python:pinned_importer:judge", "more": ["topic"]},
    }
    for name, step in steps.items():
        declare(**step)
        yield name, command("gate")["json"]["steps"][0]["fingerprints"]
