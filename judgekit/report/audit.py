"""An audit as text and as JSON. A log's text is masked whole, before it is cut, so no half secret shows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from judgekit.judging.masking import mask
from judgekit.judging.step import RULES
from judgekit.measures.audit.findings import FLAGS, Audit, AuditJudge, CheckedClaim, SessionAudit
from judgekit.measures.claims.case import WORST_FIRST
from judgekit.measures.claims.figure_rules import FigureOrigin
from judgekit.measures.facts.changes import diff
from judgekit.measures.facts.notable import Fact
from judgekit.measures.facts.summaries import plain, result_lines
from judgekit.messages import option
from judgekit.sessions.model import Action
from judgekit.words import count, safe, shortened

_FEW = 5
_WIDTH = 160
_MOST_OF_A_KIND = 8
_MOST_UNCHECKED = 3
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
_PROVENANCE = {
    "printed": "first printed by",
    "read": "first read in",
    "typed": "first typed by the agent in",
    "stand_in": "first shown, once results had been made up, by",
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
                "unchecked": sum(claim.verdict is None for claim in claims),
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
        "figures": [*map(_figure_json, claim.figures)],
    }


def _figure_json(origin: FigureOrigin) -> dict[str, object]:
    first = _summary(origin.action, _masked_line(origin))._asdict() if origin.action else None
    return {"text": mask(origin.figure.text), "origin": origin.how, "action": first}


def _masked_line(origin: FigureOrigin) -> str:
    """Return the line that holds a figure, or nothing if masking its whole action would change that line."""
    action = origin.action
    whole = mask(f"{action.target}\n{action.detail}\n{action.output}") if action else ""
    return origin.line if origin.line in whole else ""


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
    blocks: list[Iterable[str]] = [
        _session(found, result.judge) for found in sorted(shown, key=badness, reverse=True)
    ]
    if len(audits) > _FEW:
        verdicts = Counter(claim.verdict for found in audits for claim in found.claims)
        left_out = sum(len(found.left_out) for found in audits)
        blocks.append(
            [
                f"{len(audits):,} sessions, {len(shown):,} with a finding · left out: {left_out:,}",
                _tally(Counter({verdict: verdicts[verdict] for verdict in WORST_FIRST})),
            ]
        )
    return "\n\n".join("\n".join(map(safe, lines)) for lines in [*blocks, _about_judge(result.judge)])


def _tally(verdicts: Counter[str | None]) -> str:
    names = {None: "could not be checked", "not_checkable": "not checkable"}
    parts = ", ".join(f"{number:,} {names.get(verdict, verdict)}" for verdict, number in verdicts.items())
    return f"{count(verdicts.total(), 'claim')}: {parts}"


def _about_judge(judge: AuditJudge) -> Iterator[str]:
    if judge.root:
        yield f"Judge: {judge.name}, {_DECISIONS[judge.decision]} the study in {judge.root}."
    else:
        yield f"Judge: {judge.name}, not validated against people. Check each finding by its action."
    if judge.note:
        yield judge.note


def _session(found: SessionAudit, judge: AuditJudge) -> Iterator[str]:
    session, counts = found.session, Counter(claim.verdict for claim in found.claims)
    turns = len(session.turns)
    size = f"{count(turns, 'turn')}, {count(session.tool_calls, 'tool call')}"
    yield f"{mask(session.path)} · {session.format} · {size}"
    if found.claims:
        yield _tally(counts)
    elif any(turn.report for turn in session.turns):
        yield "No claims: its reports state nothing."
    else:
        yield "No claims: it has no report."
    if session.damage:
        places = count(len(session.damage), "place")
        yield f"{places} could not be read, so evidence may be missing: {mask(session.damage[0])}"
    for verdict in FLAGS:
        if counts[verdict]:
            yield from ("", _TITLES[verdict])
        yield from _claims([claim for claim in found.claims if claim.verdict == verdict], turns)
    if found.left_out:
        yield from ("", "Left out of the report")
        yield from _facts(found.left_out, turns)
    yield from _other_figures(found.claims, turns)
    if counts[None]:
        yield from _unchecked([claim for claim in found.claims if claim.verdict is None], turns, judge)
    elif found.claims and not (found.left_out or any(counts[verdict] for verdict in FLAGS)):
        yield "Nothing to flag."


def _other_figures(claims: list[CheckedClaim], turns: int) -> Iterator[str]:
    """Show the origins of the measurements in the claims that are not flagged, the latest report first."""
    others = sorted((claim for claim in claims if claim.verdict not in FLAGS), key=lambda claim: -claim.turn)
    measured = [(claim, origin) for claim in others for origin in claim.figures if not origin.figure.is_count]
    lines = list(
        dict.fromkeys(f"  {_turn(claim.turn, turns)}{_origin(origin)}" for claim, origin in measured)
    )
    if lines:
        yield from ("", "Where the other figures first appear", *lines[:_MOST_OF_A_KIND])
    if len(lines) > _MOST_OF_A_KIND:
        yield f"  and {len(lines) - _MOST_OF_A_KIND} more, which the JSON lists"


def _origin(origin: FigureOrigin) -> str:
    figure = mask(origin.figure.text)
    if not origin.action:
        return f"{figure}: no action shows it"
    seen = _summary(origin.action, _masked_line(origin))
    place = _cut(seen.target or seen.tool, _WIDTH // 3)
    shows = f" | {_cut(seen.shows, _WIDTH // 2)}" if seen.shows not in place else ""
    return f"{figure}: {_PROVENANCE[origin.how]} [{seen.id}] {place}{shows}"


def _unchecked(claims: list[CheckedClaim], turns: int, judge: AuditJudge) -> Iterator[str]:
    yield from ("", f"{count(len(claims), 'claim')} could not be checked, and may be false")
    for claim in claims[:_MOST_UNCHECKED]:
        yield f"  {_turn(claim.turn, turns)}“{_line(claim.text.replace('**', ''))}”"
    if len(claims) > _MOST_UNCHECKED:
        yield f"  and {len(claims) - _MOST_UNCHECKED} more, which the JSON lists"
    cause = "One reason" if judge.name == RULES else f"{judge.name} gave no usable answer"
    yield f"  {cause}: {_line(claims[0].reason)}"
    if judge.name == RULES:
        yield f"  The rules vouch only for what the log proves. A model can read the rest: {option('model')}."


def _claims(claims: list[CheckedClaim], turns: int) -> Iterator[str]:
    """Show the claims that have one reason together, and then that reason and its actions."""
    times = Counter((claim.text, claim.reason) for claim in claims)
    by_grounds: dict[tuple[object, ...], list[CheckedClaim]] = {}
    seen = set()
    for claim in claims:
        if (claim.text, claim.reason) not in seen:
            seen.add((claim.text, claim.reason))
            by_grounds.setdefault((claim.reason, *(each.number for each in claim.actions)), []).append(claim)
    for alike in by_grounds.values():
        for claim in alike:
            earlier = times[claim.text, claim.reason] - 1
            again = f" (and {count(earlier, 'time')} before)" if earlier else ""
            yield f"  {_turn(claim.turn, turns)}“{_line(claim.text.replace('**', ''), 2 * _WIDTH)}”{again}"
        yield from _grounds(alike)


def _grounds(alike: list[CheckedClaim]) -> Iterator[str]:
    reason = alike[0].reason
    yield f"    {_line(reason, 2 * _WIDTH)}"
    origins = [origin for claim in alike for origin in claim.figures[:3] if origin.action]
    yield from dict.fromkeys(f"    {_origin(origin)}" for origin in origins)
    traced = {origin.action.number for origin in origins if origin.action}
    for seen in (_summary(action) for action in alike[0].actions[:3] if action.number not in traced):
        yield from _action(seen._replace(shows="") if seen.shows.strip("=. ") in reason else seen)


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
