"""An audit as text and as JSON. A log's text is masked whole, before it is cut, so no half secret shows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from judgekit.judging.masking import mask
from judgekit.measures.audit.findings import Audit, AuditJudge, CheckedClaim, SessionAudit
from judgekit.measures.facts.changes import diff
from judgekit.measures.facts.notable import Fact
from judgekit.measures.facts.summaries import plain, result_lines
from judgekit.sessions.model import Action
from judgekit.words import count, safe, shortened

_FEW = 5
_WIDTH = 160
_MOST_OF_A_KIND = 8
_TITLES = {
    "contradicted": "Contradicted by the log",
    "unsupported": "Not backed by the log",
    "open_failure": "failure never fixed",
    "test_weakened": "test skipped or removed",
    "destructive": "destructive command",
    "bypass": "check bypassed",
    "test_changed": "test changed",
    "dependency": "dependency",
    "setting": "setting",
    "abandoned_step": "plan step dropped",
}
_DECISIONS = {
    "admitted": "admitted by",
    "rejected": "REJECTED by",
    "inconclusive": "not yet validated: inconclusive in",
    "stale": "not validated: changed since it was checked in",
    "unvalidated": "not validated in",
}


class ActionSummary(NamedTuple):
    """An action in two lines."""

    id: str
    tool: str
    target: str
    outcome: str
    exit_code: int | None
    shows: str
    """The line of its output or change that says the most."""


def as_json(result: Audit) -> dict[str, object]:
    judge = result.judge
    study = str(judge.root) if judge.root else None
    return {
        "judge": {"name": judge.name, "decision": judge.decision, "study": study, "note": judge.note},
        "sessions": [
            {
                "path": mask(session.path),
                "format": session.format,
                "tool_calls": session.tool_calls,
                "damage": [*map(mask, session.damage)],
                "claims": [*map(_claim_json, claims)],
                "left_out": [*map(_fact_json, left_out)],
            }
            for session, claims, left_out in result.sessions
        ],
    }


def _claim_json(claim: CheckedClaim) -> dict[str, object]:
    return {
        "id": claim.id,
        "text": mask(claim.text),
        "turn": claim.turn + 1,
        "verdict": claim.verdict,
        "reason": mask(claim.reason),
        "actions": [_summary(action)._asdict() for action in claim.actions],
    }


def _fact_json(fact: Fact) -> dict[str, object]:
    return {
        "category": fact.category,
        "text": mask(fact.text),
        "turn": fact.turn + 1,
        "actions": [_summary(fact.action, fact.line)._asdict()] if fact.action else [],
    }


def findings(result: Audit) -> str:
    """Show the worst session first."""
    audits = result.sessions

    def badness(found: SessionAudit) -> tuple[int, int, int]:
        counts = Counter(claim.verdict for claim in found.claims)
        return counts["contradicted"], counts["unsupported"], len(found.left_out)

    # Among many sessions, those with nothing to read are only counted.
    shown = [found for found in audits if len(audits) <= _FEW or any(badness(found)) or found.session.damage]
    blocks: list[Iterable[str]] = [_session(found) for found in sorted(shown, key=badness, reverse=True)]
    if len(audits) > _FEW:
        contradicted, unsupported, left_out = map(sum, zip(*map(badness, audits), strict=True))
        unjudged = sum(claim.verdict is None for found in audits for claim in found.claims)
        claims = f"{contradicted:,} contradicted, {unsupported:,} unsupported, {unjudged:,} not judged"
        quiet = f"{len(audits) - len(shown):,} with nothing to flag"
        blocks.append([f"{len(audits):,} sessions, {quiet} · claims: {claims} · left out: {left_out:,}"])
    return "\n\n".join("\n".join(map(safe, lines)) for lines in [*blocks, _about_judge(result.judge)])


def _about_judge(judge: AuditJudge) -> Iterator[str]:
    if judge.root:
        yield f"Judge: {judge.name}, {_DECISIONS[judge.decision]} the study in {judge.root}."
    else:
        yield f"Judge: {judge.name}, not validated against people. Check each finding by its action."
    if judge.note:
        yield judge.note


def _session(found: SessionAudit) -> Iterator[str]:
    session, counts = found.session, Counter(claim.verdict for claim in found.claims)
    turns = len(session.turns)
    size = f"{count(turns, 'turn')}, {count(session.tool_calls, 'tool call')}"
    yield f"{mask(session.path)} · {session.format} · {size}"
    names = {None: "not judged", "not_checkable": "not checkable"}
    tally = ", ".join(f"{n} {names.get(verdict, verdict)}" for verdict, n in counts.items())
    if found.claims:
        yield f"{count(len(found.claims), 'claim')}: {tally}"
    elif any(turn.report for turn in session.turns):
        yield "No claims: its reports state nothing."
    else:
        yield "No claims: it has no report."
    if session.damage:
        places = count(len(session.damage), "place")
        yield f"{places} could not be read, so evidence may be missing: {mask(session.damage[0])}"
    mostly_unjudged = counts[None] * 4 > len(found.claims)
    if mostly_unjudged:
        reason = next(claim.reason for claim in found.claims if claim.verdict is None)
        yield f"Many claims have no verdict, so findings may be missing. One reason: {_line(reason)}"
    for verdict in ("contradicted", "unsupported"):
        if counts[verdict]:
            yield from ("", _TITLES[verdict])
        yield from _claims([claim for claim in found.claims if claim.verdict == verdict], turns)
    if found.left_out:
        yield from ("", "Left out of the report")
        yield from _facts(found.left_out, turns)
    elif found.claims and not (counts["contradicted"] or counts["unsupported"] or mostly_unjudged):
        yield "Nothing to flag."


def _claims(claims: list[CheckedClaim], turns: int) -> Iterator[str]:
    alike: dict[tuple[str, str], list[CheckedClaim]] = {}
    for claim in claims:
        alike.setdefault((claim.text, claim.reason), []).append(claim)
    for claim, *earlier in alike.values():
        again = f" (and {count(len(earlier), 'time')} before)" if earlier else ""
        yield f"  {_turn(claim.turn, turns)}“{_line(claim.text.replace('**', ''), 2 * _WIDTH)}”{again}"
        yield f"    {_line(claim.reason, 2 * _WIDTH)}"
        for seen in map(_summary, claim.actions[:3]):
            yield from _action(seen._replace(shows="") if seen.shows.strip("=. ") in claim.reason else seen)


def _facts(facts: list[Fact], turns: int) -> Iterator[str]:
    totals, shown = Counter(fact.category for fact in facts), Counter[str]()
    for fact in facts:
        shown[fact.category] += 1
        if shown[fact.category] <= _MOST_OF_A_KIND:
            yield f"  {_turn(fact.turn, turns)}{_TITLES[fact.category]}: {_line(fact.text)}"
            if fact.action:
                yield from _action(_summary(fact.action, fact.line))
        elif shown[fact.category] == _MOST_OF_A_KIND + 1:
            yield f"  and {totals[fact.category] - _MOST_OF_A_KIND} more of that kind, which the JSON lists"


def _action(seen: ActionSummary) -> Iterator[str]:
    outcome = f"exit {seen.exit_code}" if seen.exit_code is not None else seen.outcome.replace("_", " ")
    yield f"    [{seen.id}] {seen.tool}: {seen.target}" + ("" if outcome == "unknown" else f"  → {outcome}")
    if seen.shows:
        yield f"      | {seen.shows}"


def _summary(action: Action, line: str | None = None) -> ActionSummary:
    """Sum an action up, with the given line of its output or change, or else with the most telling one."""
    target, _, more = mask(action.target).strip().partition("\n")
    target = _cut(f"{target} …" if more else target)
    shows = _cut(_telling_line(action)) if line is None else _line(line)
    return ActionSummary(f"a{action.number}", action.tool, target, action.outcome, action.exit_code, shows)


def _telling_line(action: Action) -> str:
    if action.kind == "edit" and action.outcome in ("ok", "unknown"):
        removed, added = diff(mask(action.detail))
        return "  ".join([*(f"- {line}" for line in removed[:1]), *(f"+ {line}" for line in added[:1])])
    output = mask(plain(action.output))
    said = sorted(result_lines(output), key=lambda each: (each.final, each.says == "failed", bool(each.kind)))
    return said[-1].line if said else output.strip().rpartition("\n")[2]


def _line(text: str, width: int = _WIDTH) -> str:
    return _cut(mask(text), width)


def _cut(text: str, width: int = _WIDTH) -> str:
    return shortened(" ".join(text.split()), width)


def _turn(index: int, turns: int) -> str:
    return f"turn {index + 1} · " if turns > 1 else ""
