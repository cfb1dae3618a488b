"""Why a study's step has no decision from labels, and which labels do not count."""

no_items = "it has no items"
unsliced = "it has no slices. {why}"
nothing_to_slice = "it has no slices, since it has no figure from the labels alone"
no_judge = "it has no judge"
judge_changed = "the judge has changed since it last ran (its prompt, model, settings or code)"
new_release = "this release judges claims on their whole log, so they need new verdicts, once. Labels stay"
unjudged = "{items:,} items wait for a verdict"
lacking = "{items:,} drawn items are not in this copy of the study"
outdated = "the summary of its pool is out of date"
no_answer = "the model gave no answer"
empty = "what was ingested gives it no items"
no_sample = "no sample has been drawn"
no_pairs = "no drawn item has a label and a verdict"
missing = "{share:.1%} of the items have no verdict; over {limit:percent}, no labels can admit the judge"

newcomers = "only the newer items come from {names:quoted}"

weeded = (
    "{labels:,} labels cannot count: items of their waves were taken out of the pool, and undrawn items like "
    "them were not. Ingest them again, or draw a new wave"
)
set_aside = (
    "{labels:,} labels cannot count for this revised judge: their disagreements were open to view, or too "
    "little is left of their wave"
)
late_verdicts = (
    "{labels:,} labels of wave {wave} cannot count for {judges:list}: its verdicts came after their items "
    "went to raters, so the labels may have shaped them. Draw a new wave, or go back to the earlier verdicts"
)
gone = "{items:,} drawn items have left the pool; their labels are kept, and do not count"
_LEFT_OUT = {
    "model": "come from a model, and only human labels count",
    "simulated": "are simulated, and only human labels count",
    "not_blind": "were not made blind",
    "copy": "repeat another rater's from the same sheet or column, and count once",
    "old_codebook": "were made under an older codebook",
    "other_text": "were made on another text of their item",
}


def left_out(labels: int, cause: str) -> str:
    return f"{labels:,} labels {_LEFT_OUT[cause]}"


def against_correction(uncorrected: str) -> str:
    caveat = f"; the values of {uncorrected} are uncorrected" if uncorrected else ""
    return f"above zero: higher in the turns that were corrected{caveat}"
