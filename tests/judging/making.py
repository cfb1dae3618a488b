from pathlib import Path

from judgekit.items import Item
from judgekit.judging import runner
from judgekit.judging.judges import make_judge
from judgekit.judging.step import judges, parse_step
from judgekit.judging.summary import RunOptions


def step_for(server=None, **keys):
    table = {"labels": ["yes", "no"], "positive": "yes", "prompt": "Is this right? {{ text }}"}
    if server:
        table |= {"model": "openai/mock", "api_base": server.url}
    return parse_step("check", table | keys)


def items_of(*texts, **fields):
    return [Item(f"i{at}", "g", {"text": text, **fields}) for at, text in enumerate(texts)]


def numbered(count):
    return items_of(*(f"item {at}" for at in range(count)))


def judged(step, items, *, cache=None, root=".", codebook="", **options):
    """The verdicts by item id, and the run's summary."""
    verdicts = {}

    def sink(item_id, verdict):
        assert item_id not in verdicts
        verdicts[item_id] = verdict

    judge = make_judge(step, judges(step)[0], codebook, Path(root))
    summary = runner.run(judge, items, sink=sink, cache=cache, options=RunOptions(**options))
    return verdicts, summary
