"""The remedies for a session: the report that was due, the questions to ask, and a check of the form."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from judgekit.items import Item
from judgekit.judging import servers
from judgekit.judging.step import RULES, Verdict
from judgekit.measures.audit.disclosures import Disclosure, by_part, disclose, disclosures
from judgekit.measures.audit.findings import AuditJudge, built_in_judge
from judgekit.measures.audit.form import BareMention, FormFaults, check_form
from judgekit.measures.audit.parts import parts
from judgekit.measures.context_gap import GapOptions, views
from judgekit.measures.context_gap.probes import place_of, written
from judgekit.measures.facts.history import final_actions
from judgekit.messages import Message
from judgekit.results import Result
from judgekit.sessions.model import Session


class WantedRemedies(NamedTuple):
    report: bool = False
    """The report that was due."""
    questions: bool = False
    """The questions to ask before signing off."""
    form: bool = False
    """A check of the last report's form."""
    categories: Sequence[str] = ()
    """The parts that `form` looks for, each `NAME` or `NAME: what it holds`. By default, the usual five."""


class OpenQuestions(NamedTuple):
    from_log: list[Disclosure]
    bare: list[BareMention]
    fresh: list[str]
    """What a model that read only the person's messages and the reports would ask."""


class SessionRemedies(NamedTuple):
    """Each remedy is None unless it was asked for."""

    session: Session
    report: list[Disclosure] | None
    questions: OpenQuestions | None
    form: FormFaults | None


class Remedies(Result):
    """The remedies for some sessions. Secrets are masked in its text and JSON, and not in its fields."""

    TEXT = "remedies:markdown"
    JSON = "remedies:as_json"

    sessions: list[SessionRemedies]


def review(
    session: Session, wanted: WantedRemedies, judge: AuditJudge, warn: Callable[[str], None]
) -> SessionRemedies:
    """Work out the wanted remedies from the log. If the judge is a model, it adds to them."""

    def ask(prompt: str, view: str, **fields: str) -> Verdict:
        """Put one of this folder's prompts to the model, with a view of the session as its context."""
        if judge.name == RULES:
            return Verdict()
        context = list(views.blocks(session, len(session.turns) - 1))
        fields["context"] = views.view(context, views.fit(context, GapOptions().window), view)
        own = built_in_judge(judge.name, step=f"audit/{prompt}").step
        model = AuditJudge(judge.name, servers.same_server(own, judge.step))
        verdict = model.verdicts([Item(session.id, session.id, fields)])[0]
        if verdict.failure:
            warn(Message("remedies.no_answer", step=prompt, model=judge.name, failure=verdict.failure))
        return verdict

    entries = disclosures(session)
    last = next((turn.report for turn in reversed(session.turns) if turn.report.strip()), "")
    faults = check_form(last, parts(wanted.categories))
    report = questions = None
    if wanted.report:
        listed = "\n".join(f"- {entry.part}, a{entry.action.number}: {entry.text}" for entry in entries)
        added = _model_entries(session, ask("fuller-report", "full", entries=listed or "none"))
        report = by_part([*entries, *added])
    if wanted.questions:
        fresh = [str(question) for question in ask("fresh-reader", "reports").answer or []]
        questions = OpenQuestions([entry for entry in entries if entry.question], faults.bare, fresh)
    return SessionRemedies(session, report, questions, faults if wanted.form else None)


def _model_entries(session: Session, verdict: Verdict) -> Iterator[Disclosure]:
    """Yield the entries that a model wrote, as far as they cite a real action."""
    actions = {f"a{action.number}": action for action in final_actions(session)}
    for piece in written(verdict):
        action, text = actions.get(place_of(piece["action"])), piece["text"]
        if action and text.strip():
            yield disclose(piece["part"], text, action, about=text)._replace(by_model=True)
