"""What `judge` says beside each run's summary."""

from judgekit.messages import command

budget_used_up = "Stopped: one more call could pass {--max-cost}. Run again to go on from here."
again = "mend the cause, then {judgekit judge}"
no_steps = "No metric of this study needs a model."
without_judge = "Without a judge: {steps:list}"
too_many_failed = (
    "{step}: {share:.1%} of the items have no verdict; over {percent:g}%, no labels can admit the judge"
)
continued = "{judge} keeps its verdicts. Its fingerprint now covers its data files too: commit reports/."
new_prompt = "{step} now asks once for each report, on its whole log: the new prompt is in judgekit.toml."
would_replace_prompt = "Priced with this release's claim prompt, which a run will save in judgekit.toml."
read_again = "Read {logs:,} logs again, since this release understands more of them."
served = "answered by the server at {host}"
not_continued = "{judge} is judged anew, since {files:list} changed after its verdicts were stored."


def saved(settings: dict[str, object]) -> str:
    said = (f"no {key}" if value is None else f"{key} = {value!r}" for key, value in settings.items())
    return f"Saved in judgekit.toml: {', '.join(said)}"


def retirement(model: str, end: str, past: bool, successor: str) -> str:
    instead = f"Its successor is {successor}." if successor else "Name a current model."
    return (
        f"Warning: by LiteLLM's table, {model} {'was' if past else 'will be'} retired on {end}. "
        f"An admission holds only for the model that earned it. {instead}"
    )


def imported(step: str, judge: str, matched: int, other: int) -> str:
    return f"{step} · {judge}: {matched:,} verdicts" + (f"; {other:,} name no item" if other else "")


def run(verb: str, arguments: list[str], **options: object) -> str:
    return command(verb, *arguments, on="study", **options)


def retry(**options: object) -> str:
    return f"mend the cause, then {run('judge', [], retry_failed=True, **options)}"


def beyond_rules(step: str) -> str:
    model, sample = run("judge", [step], model="NAME"), run("sample", [])
    return f"{model}, since `rules` judges only what a log proves; or {sample}, for a rate from labels alone"
