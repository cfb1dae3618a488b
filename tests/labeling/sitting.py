"""A promptfoo file of sums, whose judge takes several waves to admit, and a rater who can add."""

import re

from simulations import exports

SUM = re.compile(r"What is (\d+) \+ 1\?.*?It is (\d+)\.", re.DOTALL)
SECRETS = ("It's right", "It's wrong", exports.MODEL, "admitted", "rejected", "κ")


def promptfoo_file(folder, n=400, errs_every=30):
    made = [
        row._replace(verdict=row.truth != (at % errs_every == 7)) for at, row in enumerate(exports.rows(n))
    ]
    exports.save(exports.promptfoo(made), folder / "results.json")
    return folder / "results.json"


def is_right(screen):
    """Work out the last sum on the screen."""
    asked, answered = SUM.findall(screen)[-1]
    return int(asked) + 1 == int(answered)


def waves(study):
    return len([*study.glob("samples/*/wave-*.json")])
