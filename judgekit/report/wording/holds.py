"""What stands in the way of an admission, beside the checks."""

from typing import NamedTuple

from judgekit.messages import Message
from judgekit.report.wording import fill, lookup


class Hold(NamedTuple):
    """The templates of a hold: a few words, the facts, and what to do."""

    title: str
    detail: str
    advice: str = ""

    def __call__(self, **values: object) -> str:
        return fill(". ".join(filter(None, [f"{self.title}: {self.detail}", self.advice])), **values)


def summary(reason: Message) -> str:
    """Word the first reason of a judge that is neither admitted nor rejected in a few words."""
    wording = lookup(reason.code)
    if reason.code == "checks.reason":
        return "more labels needed"
    return wording.title if isinstance(wording, Hold) else ""


def without_advice(hold: Message) -> str:
    wording = lookup(hold.code)
    return wording._replace(advice="")(**hold.values) if isinstance(wording, Hold) else hold


no_pairs = Hold("nothing to compare", "no item has both a verdict and a label that counts")
no_threshold = Hold(
    "no threshold can be set", "that takes more labels, of both kinds, and scores that differ"
)
one_label = Hold(
    "one label throughout",
    'people gave only "{label}", so agreement beyond chance cannot be shown',
    "To decide, {get} items of the other kinds",
)
one_group = Hold(
    "one group only",
    "every label is from the same group, which says nothing of how groups differ",
    "To decide, {get} items of others, or give `none` as the group if the items are independent",
)
rare_label = Hold(
    "too few items of one kind",
    "every item is labelled, but κ rests on the {items:#item} that people call {labels:quoted}{within}",
)
no_items_left = Hold("more items needed", "every item is labelled, and only {items:,} count{within}")
within = ", in {groups:#group}"
get_labels = "label"
get_items = "add"
unlabelled_strata = Hold(
    "part of the pool is unchecked",
    "{share:.0%} of the items have a verdict or stratum on which nothing is labelled",
    "Draw some of those with `sample`; after a comparison's waves, add {--compare:none}",
)
unreached = Hold(
    "part of the pool is unchecked",
    "no row is labelled where {where} ({share:.0%} of the items)",
    "The figures describe the other rows; label some of these",
)
correction_fails = Hold(
    "the correction fails",
    "the judge's error rates on the labelled rows cannot explain its verdicts on the others",
    "Label a random sample",
)
missing_verdicts = Hold(
    "too many missing verdicts",
    "{items:,} items ({share:.1%} of the pool) have none, and the limit is {limit:percent}",
)
skips = Hold(
    "skips could overturn it",
    "people skipped or could not tell {items:#item}, and the judge is not admitted if it erred on those",
    "Settle them, or {get} more items",
)
open_rows = Hold(
    "open rows could overturn it",
    "{items:,} drawn items have no label yet, and the judge is not admitted if it erred on those",
    "Label them",
)
codebook = Hold(
    "the codebook is at fault, not the judge",
    "the raters agree with each other at only α {alpha:.2f} on {items:,} items, "
    "under the {least:.2f} asked of a judge",
    "Clarify the codebook and label again",
)
unchecked = Hold(
    "newer items are unchecked",
    "{items:,} newer items ({share:.0%} of the pool) came after the draw, and too few of them have labels",
    "A top-up of {top_up:,} from `{judgekit sample:any}` checks them",
)
deleted_rows = Hold(
    "deleted rows could overturn it",
    "{items:,} of the drawn rows are no longer there, and the judge is not admitted if it erred on those",
    "Put them back and label them. For a part of the pool, filter all of its rows, or use {--by}",
)
passed_over = Hold(
    "blank rows could overturn it",
    "people left {items:#row} blank among those that they labelled, and the judge is not admitted if it "
    "erred on those",
    "Label them, or those that `{judgekit sample:any}` draws. If the labelled rows were chosen at random, "
    "add {--selected-on:random}",
)
mended = Hold(
    "verdicts were changed after the draw",
    'in "{judge}", the drawn rows no longer have verdicts like those of the others',
    "Restore the judge's own verdicts, or run the revised judge on every row of the pool",
)
lost_wave = Hold("a wave is missing", "samples/{step} has lost a wave of {items:,} items that has labels")
damaged_log = Hold("a label could not be read", "{place}")
failed_calls = Hold("too many failed calls", "the model gave no answer on {share:.0%} of the items")
