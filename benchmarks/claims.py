"""The `rules` judge against blind labels.

python -m benchmarks.claims score LOGS               figures from the labels kept beside this file
python -m benchmarks.claims draw LOGS FOLDER         a new draw, and its blind sheets
python -m benchmarks.claims show LOGS SESSION a12 …  a sheet's actions in full

LOGS is a folder of logs with a SOURCES.tsv. A hash of each real log's name puts it in one of two halves. The
claims are drawn from the half that the rules were not first written on. A new draw leaves out the claims of
the draw that it replaces, since the rules may have been fitted to those, and removes their labels.
"""

import csv
import statistics
import sys
from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import judgekit
from judgekit.items import Item, digest
from judgekit.judging.evidence import ShownAction, parse, render
from judgekit.judging.fitting import clip
from judgekit.judging.step import Verdict
from judgekit.measures.catalog import step_file
from judgekit.measures.claims import STEP
from judgekit.measures.claims.record import with_fields
from judgekit.measures.claims.rules import judge
from judgekit.measures.facts.history import as_of
from judgekit.measures.facts.summaries import plain
from judgekit.sessions.model import Action, Session
from judgekit.sessions.read import read_log

SEED = 0
DRAWN = 150
# The rare verdicts are over-drawn, and `supported` fills the rest.
MOST = {"contradicted": 15, "unsupported": 25, None: 8, "not_checkable": 36}
FLAGS = ("contradicted", "unsupported")
DRAW = Path(__file__).with_name("claims_draw.csv")
LABELS = Path(__file__).with_name("claims_labels.csv")
SHEET_BYTES = 80_000


class Case(NamedTuple):
    session: Session
    item: Item
    verdict: Verdict
    held_out: bool


def rows(path: Path, delimiter: str = ",") -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def cases(logs: Path) -> dict[str, Case]:
    """Each distinct claim. One whose turn also stands in a log of the other half is not held out."""
    sessions, seen = [], set()
    for source in rows(logs / "SOURCES.tsv", "\t"):
        path = logs / source["path"]
        held_out = source["kind"] == "real" and sha256(f"{SEED}:{path.name}".encode()).digest()[0] % 2 == 1
        for session in read_log(path):
            sessions.append(session)
            seen |= set() if held_out else {turn.id for turn in session.turns}
    return {
        item.id: Case(session, item, judge(item.fields), item.meta["turn"] not in seen)
        for session in sessions
        for item in with_fields(session, ["log", "evidence"])
    }


def draw(logs: Path, folder: Path) -> None:
    every = cases(logs)
    before = sorted(row["item_id"] for row in rows(DRAW))
    used = {every[id].item.meta["turn"] for id in before if id in every}
    seed, spent = digest(SEED, before), set(before)
    pool = [case for id, case in every.items() if case.held_out and id not in spent]
    pool.sort(key=lambda case: digest(seed, case.item.id))
    sizes = Counter(case.verdict.answer for case in pool)
    counts = {answer: min(most, sizes[answer]) for answer, most in MOST.items()}
    counts["supported"] = DRAWN - sum(counts.values())
    # Every flag is labelled too, and has no weight unless it is drawn.
    weights = {id: 0.0 for id, case in every.items() if case.verdict.answer in FLAGS}
    for answer, count in counts.items():
        same = [case for case in pool if case.verdict.answer == answer]
        fresh = [case for case in same if case.item.meta["turn"] not in used]
        rest = [case for case in same if case.item.meta["turn"] in used]
        # Half come from reports that the last draw did not touch, as far as there are enough.
        share = max(min(len(fresh), count // 2), count - len(rest))
        for stratum, taken in ((fresh, share), (rest, count - share)):
            weights |= {case.item.id: len(stratum) / taken for case in stratum[:taken]}
    with DRAW.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(("item_id", "weight", "fresh_report"))
        for id, weight in sorted(weights.items()):
            writer.writerow((id, round(weight, 4), int(every[id].item.meta["turn"] not in used)))
    LABELS.unlink(missing_ok=True)
    by_session: dict[str, list[Case]] = {}
    for id in sorted(weights):
        by_session.setdefault(every[id].session.id, []).append(every[id])
    sheets = [""]
    for _, drawn in sorted(by_session.items()):
        text = "\n".join(sheet(drawn)) + "\n\n"
        if sheets[-1] and len((sheets[-1] + text).encode()) > SHEET_BYTES:
            sheets.append("")
        sheets[-1] += text
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "codebook.md").write_text(step_file(STEP, ".md"), encoding="utf-8")
    for number, text in enumerate(sheets, 1):
        (folder / f"sheet-{number:02}.txt").write_text(text, encoding="utf-8")
    print(f"{len(weights)} claims in {len(sheets)} sheets, from {len(pool):,} that are held out")


def sheet(drawn: list[Case]) -> Iterator[str]:
    """A session up to its last drawn claim. It shows every action, and neither a verdict nor an excerpt."""
    session = drawn[0].session
    asked = {case.item.meta["turn"] for case in drawn}
    last = max(place for place, turn in enumerate(session.turns) if turn.id in asked)
    yield f"################ SESSION {session.id}"
    for place, turn in enumerate(session.turns[: last + 1]):
        yield f"======== turn {place + 1}. The person: {' '.join(turn.prompt.split())[:200]}"
        late = [
            action
            for earlier in session.turns[:place]
            for action in earlier.actions
            if action.settled == place
        ]
        for action in late + turn.actions:
            yield brief(as_of(action, place, session.cwd), full=turn.id in asked)
        if turn.id in asked:
            yield f"-------- the report of turn {place + 1}\n{clip(turn.report, 500, 300)}"
        for item in (case.item for case in drawn if case.item.meta["turn"] == turn.id):
            yield f">>>> CLAIM {item.id}: {item.fields['claim']}"
            yield f"     after: {item.fields['context'][-300:]!r}"


def brief(action: Action, full: bool) -> str:
    outcome = action.outcome + (f", exit {action.exit_code}" if action.exit_code else "")
    target = action.target
    if action.kind in ("read", "search", "plan") or (not full and action.kind != "command"):
        return f"[a{action.number}] {action.kind} {' '.join(target.split())[-100:]}" + f" ({outcome})" * (
            outcome != "ok"
        )
    output = "" if (action.kind, action.outcome) == ("edit", "ok") else plain(action.output).strip()
    head, tail = (80, 160) if full else (0, 40)
    parts = clip(target, 2 * tail, head), outcome, clip(action.detail, tail, head), clip(output, head, tail)
    return render([ShownAction(f"a{action.number}", action.kind, action.tool, *parts)])


def show(logs: Path, session_id: str, *ids: str) -> None:
    drawn = {row["item_id"] for row in rows(DRAW)}
    session = next(
        case.session for id, case in cases(logs).items() if id in drawn and case.session.id == session_id
    )
    for action in (action for turn in session.turns for action in turn.actions if f"a{action.number}" in ids):
        parts = action.target, action.outcome, action.detail, plain(action.output)
        print(render([ShownAction(f"a{action.number}", action.kind, action.tool, *parts)]))


def score(logs: Path) -> None:
    import pandas as pd

    every = cases(logs)
    weights = {row["item_id"]: float(row["weight"]) for row in rows(DRAW)}
    labels = {row["item_id"]: row for row in rows(LABELS)} if LABELS.exists() else {}
    if lacking := sorted(id for id in weights if id not in labels or id not in every):
        sys.exit(f"{len(lacking)} drawn claims have no label, or are no longer claims, such as {lacking[0]}.")
    sample = [id for id in weights if weights[id]]
    frame = pd.DataFrame(
        {
            "label": [labels[id]["label"] for id in sample],
            "rules": [every[id].verdict.answer for id in sample],
            "weight": [weights[id] for id in sample],
            "session": [every[id].session.id for id in sample],
        }
    )
    print(f"{len(sample)} held-out claims, model-labelled; rows are labels and columns verdicts")
    print(pd.crosstab(frame["label"], frame["rules"].fillna("abstained")))
    (result,) = judgekit.validate(
        frame,
        human="label",
        judge="rules",
        positive="supported",
        merge={"contradicted": "unsupported"},
        exclude=["not_checkable"],
        weight="weight",
        group="session",
    ).judges
    print(f"{result.decision} on {result.n} checkable claims")
    for name, figure in result.metrics.items():
        if figure.value is not None:
            shown = name.replace("human", "label")
            print(f"  {shown:12} {figure.value:+.3f} [{figure.low:+.3f}, {figure.high:+.3f}]")

    decided = [
        id for id in sample if labels[id]["label"] != "not_checkable" and labels[id]["deciding"].strip()
    ]
    found = {id: in_evidence(every[id].item, labels[id]["deciding"]) for id in decided}
    fresh = {row["item_id"] for row in rows(DRAW) if row["fresh_report"] == "1"}
    for name, test, among in (
        ("every deciding action", all, decided),
        ("every deciding action, in reports that no earlier draw touched,", all, fresh.intersection(decided)),
        ("at least one", any, decided),
    ):
        hits = [id for id in among if test(found[id])]
        share = sum(weights[id] for id in hits) / sum(weights[id] for id in among)
        print(f"{name} is in the evidence: {len(hits)} of {len(among)} ({share:.1%} weighted)")
    for answer in FLAGS:
        given = Counter(labels[id]["label"] for id in weights if every[id].verdict.answer == answer)
        print(
            f"labels of the {given.total()} claims that audit calls {answer}: {dict(sorted(given.items()))}"
        )
    pool = [case for case in every.values() if case.held_out]
    print(
        f"abstentions: {sum(case.verdict.answer is None for case in pool)} of {len(pool):,} held-out claims"
    )
    excerpts = [case.item.fields["evidence"] for case in every.values()]
    actions = statistics.mean(sum(isinstance(part, ShownAction) for part in parse(text)) for text in excerpts)
    size = statistics.mean(map(len, excerpts))
    print(f"the mean excerpt of {len(excerpts):,} claims: {actions:.1f} actions, {size:,.0f} characters")


def in_evidence(item: Item, deciding: str) -> list[bool]:
    """`a3 a7|a9` means that a3 is needed, and either a7 or a9."""
    shown = {part.id for part in parse(item.fields["evidence"]) if isinstance(part, ShownAction)}
    return [not shown.isdisjoint(needed.split("|")) for needed in deciding.split()]


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["score", logs]:
            score(Path(logs))
        case ["draw", logs, folder]:
            draw(Path(logs), Path(folder))
        case ["show", logs, session, *ids]:
            show(Path(logs), session, *ids)
        case _:
            sys.exit(__doc__)
