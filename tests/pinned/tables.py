"""The pinned cases on tables. Each yields its outputs by name, and runs in an empty folder."""

import json
import zlib

import pandas as pd

import judgekit
from tests.commands import invoke
from tests.pinned import simulated
from tests.pinned.simulated import CLASSES, GRADES, SIDES, SUPPORT, items

CASES = {}
COVARIATES = ["id", "visit", "topic", "tokens", "confidence"]


def case(function):
    CASES[f"table_{function.__name__}"] = function
    return function


def table(frame, labelled=None, **columns):
    """Return a user's table: `human` and `judge` unless others are named, labelled in its first rows."""
    columns = columns or {"human": "truth", "judge": "good"}
    made = frame[COVARIATES].assign(**{name: frame[source] for name, source in columns.items()})
    for name in columns:
        if name.startswith("human") and labelled is not None:
            made[name] = made[name].astype(object).where(made.index < labelled, None)
    return made


def result(function, *args, **options):
    try:
        return function(*args, **options).to_dict()
    except judgekit.WithheldError as error:
        return {"withheld": error.decision}


def command(*args):
    done = invoke(*args, "--json")
    return {"exit": done.exit_code, "json": json.loads(done.stdout)}


def both(frame, prefix="", **options):
    yield f"{prefix}validate", result(judgekit.validate, frame, **options)
    yield f"{prefix}estimate", result(judgekit.estimate, frame, **options)


def drawn(frame):
    """Describe the last wave: its rows by stratum, its development rows, and every row's stratum."""
    last = frame[frame["jk_wave"] == frame["jk_wave"].max()]
    return {
        "wave": int(last["jk_wave"].iloc[0]),
        "rows": [[name, " ".join(rows["id"])] for name, rows in last.groupby("jk_stratum", observed=True)],
        "dev": " ".join(last.loc[last["jk_dev"].astype(bool), "id"]),
        "chances": sorted({float(chance) for chance in frame["jk_chance"].dropna()}),
        "strata_crc": zlib.crc32("\n".join(map(str, frame["jk_stratum"])).encode()),
    }


def answer(frame, truth):
    """Label every drawn row that is open."""
    is_open = frame["jk_wave"].notna() & frame["human"].isna()
    return frame.assign(human=frame["human"].astype(object).mask(is_open, truth["truth"]))


def waves(frame, truth, sizes, **options):
    """Draw and label a wave of each size, where None leaves it to the plan. Return the labelled table."""
    for number, size in enumerate(sizes, 1):
        frame = judgekit.sample(frame, n=size, **options)
        yield f"draw {number}", drawn(frame)
        frame = answer(frame, truth)
    return frame


@case
def fully_labelled():
    frame = table(items(n=250))
    yield from both(frame, positive="pass")
    yield "another label", result(judgekit.estimate, frame, of="fail")
    yield "strict and tried", result(judgekit.validate, frame, min_kappa=0.85, max_bias=0.03, tried=3)


@case
def no_positive_label():
    yield "two classes", result(judgekit.validate, table(items(("cat", "dog"), 200)))
    frame = table(items(CLASSES, first_share=0.3), 220)
    yield "validate", result(judgekit.validate, frame)
    yield "estimate", result(judgekit.estimate, frame, of="login")


@case
def merge_exclude_and_map():
    frame = table(items(SUPPORT, 500), 300)
    options = {"positive": "supported", "merge": {"contradicted": "unsupported"}, "exclude": "not_checkable"}
    yield from both(frame, **options)
    yield "compare", result(judgekit.compare, frame, "topic", **options)
    yield "unmerged", result(judgekit.validate, frame, positive="supported", labels=SUPPORT)
    frame = table(items(), 200)
    frame["judge"] = frame["judge"].map({"pass": 1, "fail": 2})
    yield "mapped", result(judgekit.estimate, frame, map={"judge": {1: "pass", 2: "fail"}})


@case
def undeclared_partial_labels():
    yield from both(table(items(), 120, human="truth", judge="lax"))
    frame = table(items(), 25)
    yield "few labels", result(judgekit.validate, frame)
    yield "withheld", result(judgekit.compare, frame, "topic")
    yield "draw beside them", drawn(judgekit.sample(frame, n=20))


@case
def ordinal():
    truth = simulated.grades()
    frame, options = table(truth, 200, human="truth", judge="fair"), {"scale": "ordinal", "labels": GRADES}
    yield from both(frame, **options)
    yield "one grade", result(judgekit.estimate, frame, of="5", by="topic", **options)
    yield "compare", result(judgekit.compare, frame, "topic", **options)
    yield "correlate", result(judgekit.correlate, frame, "tokens", **options)
    frame = yield from waves(table(truth, 0), truth, [None, 40], **options)
    yield from both(frame, "waves: ", **options)


@case
def interval():
    truth = simulated.numbers()
    frame = table(truth, 150)
    yield from both(frame, scale="interval")
    yield "regress", result(judgekit.regress, frame, ["tokens"], scale="interval")
    frame = yield from waves(table(truth, 0), truth, [40], scale="interval")
    yield "waves: estimate", result(judgekit.estimate, frame, scale="interval")


@case
def pairwise():
    frame = table(items(SIDES, 300, first_share=0.4), 200)
    yield "validate", result(judgekit.validate, frame)
    yield "without ties", result(judgekit.estimate, frame, of="first", exclude="tie")


@case
def extracted_sets():
    truth = simulated.sets()
    yield "validate", result(judgekit.validate, table(truth, 80), scale="set", group="visit")
    frame = yield from waves(table(truth, 0), truth, [None, 20], scale="set")
    yield "waves: validate", result(judgekit.validate, frame, scale="set")


@case
def acceptance():
    truth = items(("accept", "reject"), 300, first_share=0.93)
    yield "validate", result(judgekit.validate, table(truth, human="truth"), scale="acceptance")
    frame = yield from waves(table(truth, 0, human="truth"), truth, [None, 30], scale="acceptance")
    yield "waves: validate", result(judgekit.validate, frame, scale="acceptance")


@case
def scores():
    frame = table(items(), 300, human="truth")
    yield "validate", result(judgekit.validate, frame, score="confidence", group="visit", seed=3)


@case
def planned_waves():
    truth = items(n=1500)
    frame = table(truth, 0)
    yield "plan before", result(judgekit.plan, frame, positive="pass", width=0.1, seconds_per_label=30)
    yield "another seed", drawn(judgekit.sample(frame, positive="pass", seed=7))
    frame = yield from waves(frame, truth, [None, None], positive="pass")
    yield "validate early", result(judgekit.validate, frame)
    yield "plan midway", result(judgekit.plan, frame, width=0.1)
    frame = answer(judgekit.sample(frame, n=90), truth)
    yield "draw 3", drawn(frame)
    yield from both(frame)
    yield "waves once decided", int(judgekit.sample(frame)["jk_wave"].max())
    yield from both(frame[frame["jk_wave"].notna()], "drawn rows alone: ")


@case
def strata_and_groups():
    truth, options = items(n=600), {"strata": "topic", "group": "visit", "positive": "pass"}
    yield from both(table(truth, 200), "fixed: ", **options)
    frame = yield from waves(table(truth, 0), truth, [60, 120], **options)
    yield from both(frame, **options)
    yield "compare", result(judgekit.compare, frame, "topic", **options)


@case
def weights():
    frame = table(items(n=250))
    frame["weight"] = frame["judge"].map({"pass": 9.0, "fail": 2.0}) + (frame["topic"] == "code")
    yield from both(frame, weight="weight")
    yield "correlate", result(judgekit.correlate, frame, "tokens", weight="weight")


@case
def slices():
    frame = table(items(n=700), 600, human="truth", judge="uneven")
    yield from both(frame, by="topic", max_bias=0.15)
    # 0.1.0 does not export Policy, and a result's `policy` is the only public way to the class.
    policy = type(judgekit.validate(frame).policy)(max_bias=0.15, max_slice_bias=0.1)
    yield from both(frame, "limited: ", by="topic", policy=policy)


@case
def signals():
    truth = items(n=900)
    frame = table(truth, 300, human="truth", judge="poor", judge_other="fair")
    yield "named", result(judgekit.estimate, frame, judge="judge", signal="confidence")
    yield "by default", result(judgekit.estimate, frame, judge="judge")
    yield "none", result(judgekit.estimate, frame, judge="judge", signal=[])
    options = {"signal": "confidence", "positive": "pass"}
    frame = yield from waves(table(truth, 0, human="truth", judge="fair"), truth, [120, 60], **options)
    yield from both(frame, **options)


@case
def several_raters():
    frame = table(items(), 250, human_ann="ann", human_bob="bob", human_cy="cy", judge="good")
    frame.loc[100:, "human_cy"] = None
    frame.loc[200:, "human_bob"] = None
    yield from both(frame, "ties: ")
    frame = table(simulated.grades(), 200, human_ann="ann", human_bob="poor", judge="good")
    yield from both(frame, "ordinal splits: ", scale="ordinal")
    frame = table(items(), 150, human_ann="ann", human_bob="poor", human="truth", judge="good")
    yield "given consensus", result(judgekit.validate, frame)


@case
def several_judges():
    truth, judges = items(n=600), {"judge_lax": "lax", "judge_good": "good", "judge_fair": "fair"}
    yield from both(table(truth, 300, human="truth", **judges))
    frame = yield from waves(table(truth, 0, human="truth", **judges), truth, [None, 100], positive="pass")
    yield "waves: estimate", result(judgekit.estimate, frame)


@case
def skips_open_rows_and_missing_verdicts():
    truth = items(n=600)
    frame = table(truth, 0)
    frame.loc[::40, "judge"] = None
    frame = yield from waves(frame, truth, [150], positive="pass")
    rows = frame.index[frame["jk_wave"].notna()]
    frame.loc[rows[:3], "human"] = "can't tell"
    frame.loc[rows[3:5], "human"] = None
    frame["jk_skip"] = frame.index.isin(rows[3:5])
    frame = judgekit.sample(frame, n=30)
    yield from both(frame)
    frame = table(truth, 250)
    frame.loc[::9, "judge"] = None
    yield "too many missing", result(judgekit.validate, frame)


@case
def selected_on_the_label():
    frame = table(items(n=900, first_share=0.8))
    passes, fails = (frame.index[frame["human"] == label][:90] for label in simulated.BINARY)
    frame["human"] = frame["human"].where(frame.index.isin([*passes, *fails]), None)
    yield from both(frame, selected_on="human")


@case
def counted_rows():
    pool = pd.DataFrame({"judge": ["pass", "fail"], "jk_count": [9000, 1000]})
    yield "plan", result(judgekit.plan, pool, positive="pass")
    frame = table(items(n=160))[["human", "judge"]].assign(jk_count=1)
    yield from both(pd.concat([frame, pool], ignore_index=True))


@case
def inference():
    frame = table(items(n=600), 300)
    yield "compare", result(judgekit.compare, frame, "topic", group="visit")
    yield "compare a value", result(judgekit.compare, frame, value="tokens")
    yield "correlate", result(judgekit.correlate, frame, "tokens", of="fail")
    yield "linear", result(judgekit.regress, frame, ["tokens", "topic"])
    yield "logistic", result(judgekit.regress, frame, ["tokens", "topic"], model="logistic")
    yield "as a predictor", result(judgekit.regress, frame, ["topic"], outcome="tokens", group="visit")


@case
def command_line():
    truth = items()
    table(truth, 0, judge="lax").to_csv("table.csv", index=False)
    yield "sample", command("sample", "table.csv", "-n", 120, "--strata", "topic", "--seed", 2)
    frame = answer(pd.read_csv("table.csv"), truth)
    yield "draw", drawn(frame)
    frame.to_csv("table.csv", index=False)
    yield "validate", command("validate", "table.csv", "--group", "visit")
    yield "estimate", command("estimate", "table.csv", "--of", "fail", "--by", "topic")
    yield "plan", command("plan", "table.csv")
