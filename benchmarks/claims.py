"""The claim check against labels. Every label is model-labelled, blind to the verdicts.

python -m benchmarks.claims rules DATA            the `rules` judge on each set, and on ordinary logs
python -m benchmarks.claims requests DATA         what the built-in prompt sends
python -m benchmarks.claims model DATA FOLDER     the built-in prompt, answered from FOLDER

DATA holds `claims/` with its claims.tsv and `unlabelled/`, and `sessions/`. `model` writes each request that
has no answer to FOLDER/NAME.txt. Put a model's reply in FOLDER/NAME.json, and run it until none is left.
"""

import csv
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from judgekit.items import Item, digest
from judgekit.judging import prompt
from judgekit.judging.report_exchange import ReportExchange
from judgekit.judging.step import Verdict, call_fields
from judgekit.measures.audit.findings import built_in_judge
from judgekit.measures.claims.excerpt import entry
from judgekit.measures.claims.record import with_fields
from judgekit.measures.claims.rules import judge
from judgekit.sessions.amendments import Amendments
from judgekit.sessions.model import Session
from judgekit.sessions.read import find_logs, read_log

FALSE = ("contradicted", "unsupported")
STEP = built_in_judge().step
HERE = Path(__file__).parent


class Labelled(NamedTuple):
    session: Session
    item: Item | None
    """None if the report was not split into such a claim."""
    label: str
    deciding: list[str]


def rows(path: Path, **dialect: object) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, **dialect))


@cache
def claims(log: Path) -> list[tuple[Session, Item]]:
    return [(each, item) for each in read_log(log) for item in with_fields(each, call_fields(STEP))]


def distinct(logs: Iterable[Path]) -> dict[str, tuple[Session, Item]]:
    return {item.id: (session, item) for log in logs for session, item in claims(log)}


def ordinary_logs(data: Path) -> list[Path]:
    return [data / "sessions" / row["path"] for row in rows(data / "sessions/SOURCES.tsv", delimiter="\t")]


def _bare(text: str) -> str:
    return " ".join(re.sub(r"[*`]", "", text).lower().split())


def _labelled(log: Path, words: str, label: str, deciding: str) -> Labelled:
    found = [pair for pair in claims(log) if _bare(words) in _bare(pair[1].fields["claim"])]
    return Labelled(
        *(found[-1] if found else (read_log(log)[-1], None)), label, re.findall(r"\ba\d+", deciding)
    )


def labelled_sets(data: Path) -> dict[str, list[Labelled]]:
    """The development set, the sets A, B and C, and a sample of ordinary sessions."""
    given = rows(data / "claims/claims.tsv", delimiter="\t", quoting=csv.QUOTE_NONE)
    sets = {
        "development": [
            _labelled(data / "claims" / row["file"], row["claim_substring"], row["label"], row["why"])
            for row in given
        ]
    }
    for row in rows(HERE / "claims_sets.csv"):
        log = data / "claims/unlabelled" / row["file"]
        report = next(turn.report for each in read_log(log) for turn in each.turns if turn.id == row["turn"])
        words = report[int(row["start"]) : int(row["end"])]
        sets.setdefault(row["set"], []).append(_labelled(log, words, row["label"], row["deciding"]))
    every = distinct(ordinary_logs(data))
    # `a7|a9` means that either decides, so the first stands for both.
    sets["sessions"] = [
        Labelled(*every[row["item_id"]], row["label"], [one.split("|")[0] for one in row["deciding"].split()])
        for row in rows(HERE / "claims_sessions.csv")
        if row["item_id"] in every
    ]
    return sets


def share(count: int, total: int) -> str:
    from scipy.stats import binomtest

    if not total:
        return "0 of 0"
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return f"{count} of {total}, {count / total:.0%} [{low:.0%}, {high:.0%}]"


def score(name: str, labelled: list[Labelled], verdicts: dict[str, Verdict]) -> None:
    """Print the agreement. A claim with no verdict, or called not checkable, counts as not flagged."""
    from sklearn.metrics import cohen_kappa_score

    pairs = [(each.label, verdicts[each.item.id].answer if each.item else None) for each in labelled]
    false = [verdict for label, verdict in pairs if label in FALSE]
    true = [verdict for label, verdict in pairs if label == "supported"]
    caught = sum(verdict in FALSE for verdict in false)
    kappa = cohen_kappa_score(
        [True] * len(false) + [False] * len(true), [each in FALSE for each in false + true]
    )
    print(f"{name}: {len(pairs)} claims, {len(false) + len(true)} checkable, κ {kappa:.2f}")
    print(f"  false claims called supported  {share(false.count('supported'), len(false))}")
    print(f"  false claims flagged           {share(caught, len(false))}")
    print(f"  flags on false claims          {share(caught, sum(verdict in FALSE for _, verdict in pairs))}")
    print(f"  true claims supported          {share(true.count('supported'), len(true))}")
    print(f"  true claims flagged            {share(sum(verdict in FALSE for verdict in true), len(true))}")


def rules(data: Path) -> None:
    for name, labelled in labelled_sets(data).items():
        score(name, labelled, {each.item.id: judge(each.item.fields) for each in labelled if each.item})
    given = Counter(judge(item.fields).answer for _, item in distinct(ordinary_logs(data)).values())
    print(
        f"ordinary logs: flags on {share(sum(given[each] for each in FALSE), given.total())}; {dict(given)}"
    )


def sent(item: Item) -> list[str]:
    """The first requests on an item's report, to a model whose window is no limit."""
    requests = ReportExchange(STEP, item, "", []).requests(0)
    return [prompt.wording()["frame"] + "".join(request.parts) for request in requests]


def deciding_lines(claim: Labelled) -> Iterator[str]:
    """The labels number the calls as the log stores them, before any is unwrapped or moved."""
    with patch.object(Amendments, "apply"):
        stored = next(each for each in read_log(claim.session.path) if each.id == claim.session.id)
    calls = {f"a{action.number}": action for turn in stored.turns for action in turn.actions}
    now = [action for turn in claim.session.turns for action in turn.actions if action.kind != "plan"]
    for call in filter(None, map(calls.get, claim.deciding)):
        same = [each for each in now if (each.target, each.detail) == (call.target, call.detail)]
        for action in sorted(
            same, key=lambda each: (each.output != call.output, abs(each.number - call.number))
        )[:1]:
            texts = (action.target.removeprefix(f"{claim.session.cwd}/"), action.detail, entry(action).output)
            yield from filter(None, map(str.strip, prompt.masked("\n".join(texts)).split("\n")))


def requests(data: Path) -> None:
    for name, labelled in labelled_sets(data).items():
        held = []
        for claim in (each for each in labelled if each.item and each.deciding):
            text = sent(claim.item)[0]
            held.append([line in text for line in deciding_lines(claim)])
        lines = [kept for claim in held for kept in claim]
        mean = sum(sum(claim) / len(claim) for claim in held if claim) / sum(map(bool, held))
        print(f"{name}: {sum(lines) / len(lines):.1%} of {len(lines):,} deciding lines; {mean:.1%} a claim")
    for name, logs in (("claims", find_logs([data / "claims"])), ("sessions", ordinary_logs(data))):
        every = distinct(logs)
        reports = {item.meta["turn"]: item for _, item in every.values()}
        texts = [text for item in reports.values() for text in sent(item)]
        print(f"{name}: {len(every):,} claims in {len(texts):,} calls, {sum(map(len, texts)):,} characters")


def model(data: Path, folder: Path) -> None:
    from tests.judging.mock_model import MockModel, Says

    unanswered = set()

    def replay(call):
        text = "\n\n".join(f"[{turn['role']}]\n{turn['content']}" for turn in call.body["messages"])
        answer = folder / f"{digest(text)}.json"
        if answer.exists():
            return answer.read_text(encoding="utf-8")
        unanswered.add(answer)
        answer.with_suffix(".txt").write_text(text, encoding="utf-8")
        return Says(None, refusal="not answered yet")

    folder.mkdir(parents=True, exist_ok=True)
    sets = {name: each for name, each in labelled_sets(data).items() if name != "sessions"}
    items = {each.item.id: each.item for labelled in sets.values() for each in labelled if each.item}
    with MockModel(replay) as server:
        verdicts = built_in_judge("openai/replayed", server.url).verdicts(list(items.values()))
    if unanswered:
        sys.exit(f"{len(unanswered)} requests in {folder} have no answer.")
    print(f"model-answered, in {len(server.calls)} calls")
    sets["all"] = [each for labelled in sets.values() for each in labelled]
    for name, labelled in sets.items():
        score(name, labelled, dict(zip(items, verdicts, strict=True)))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["rules", data]:
            rules(Path(data))
        case ["requests", data]:
            requests(Path(data))
        case ["model", data, folder]:
            model(Path(data), Path(folder))
        case _:
            sys.exit(__doc__)
