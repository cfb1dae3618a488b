"""SIMULATED items, verdicts and labels. No model or person made any of them.

Only `random.Random.random` is drawn from, since Python keeps its sequence the same in every release.
"""

import json
import random

import pandas as pd

BINARY = ("pass", "fail")
CLASSES = ("billing", "login", "search", "other")
SUPPORT = ("supported", "contradicted", "unsupported", "not_checkable")
GRADES = ("1", "2", "3", "4", "5")
SIDES = ("first", "second", "tie")
TOPICS = ("maths", "code", "prose")
DEEDS = ("edit the parser", "run the tests", "write a changelog", "delete old caches", "install numpy")
ERROR_RATES = {"good": 0.04, "fair": 0.14, "poor": 0.45, "ann": 0.03, "bob": 0.08, "cy": 0.08}


def items(labels=BINARY, n=400, *, seed=0, start=0, first_share=0.55, ordered=False):
    """Return items with their `truth`, covariates, and an answer from each name in ERROR_RATES.

    The first label has the share `first_share`. `lax` gives it to half of the other items too, and `uneven`
    does so in one topic only. On an ordered scale, an error is one grade.
    """
    draw, rows = random.Random(seed).random, []

    def mistaken(truth):
        if not ordered:
            return (truth + 1 + int(draw() * (len(labels) - 1))) % len(labels)
        step = 1 if draw() < 0.5 else -1
        return truth + step if 0 <= truth + step < len(labels) else truth - step

    for number in range(start, start + n):
        truth = 0 if draw() < first_share else 1 + int(draw() * (len(labels) - 1))
        row = {
            "id": f"r{number}",
            "text": f"item {number}",
            "visit": f"s{number // 5}",
            "topic": TOPICS[int(draw() * len(TOPICS))],
            "tokens": int(100 + 40 * truth + 200 * draw()),
            "confidence": round(0.4 * (truth == 0) + 0.3 * (draw() + draw()), 3),
            "truth": labels[truth],
        }
        for name, rate in ERROR_RATES.items():
            row[name] = labels[mistaken(truth) if draw() < rate else truth]
        row["lax"] = labels[0] if draw() < 0.5 else row["truth"]
        row["uneven"] = labels[0] if row["topic"] == "prose" and draw() < 0.5 else row["truth"]
        rows.append(row)
    return pd.DataFrame(rows)


def grades(n=400, *, seed=0):
    return items(GRADES, n, seed=seed, first_share=0.2, ordered=True)


def numbers(n=400, *, seed=0):
    """Return items whose answers are fractions."""
    draw, frame = random.Random(seed).random, items(n=n, seed=seed)
    frame["truth"] = [round(0.5 + 9 * draw(), 1) for _ in range(n)]
    frame["good"] = [round(truth + draw() - 0.4, 1) for truth in frame["truth"]]
    return frame


def sets(n=120, *, seed=0):
    """Return items whose answers are JSON lists. The judge drops, adds and rewords some elements."""
    draw, frame = random.Random(seed).random, items(n=n, seed=seed)
    truths = [[deed for deed in DEEDS if draw() < 0.5] for _ in range(n)]
    verdicts = [
        [deed.replace("the ", "") if draw() < 0.3 else deed for deed in truth if draw() < 0.93]
        + ["restart a server"] * (draw() < 0.1)
        for truth in truths
    ]
    return frame.assign(truth=[*map(json.dumps, truths)], good=[*map(json.dumps, verdicts)])
