from pathlib import Path
from typing import Annotated

import typer

from judgekit.cli.shared import say


def command(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to put the study.")] = Path("demo"),
) -> None:
    """Run a small simulated study from start to end.

    The gate rejects one judge and admits another. It needs no key and no server.

    Example: judgekit demo
    """
    from judgekit.report.study import demo_summary
    from judgekit.study import demo
    from judgekit.study.verbs import Study

    for line in demo.run(folder):
        say(line)
    study = Study(folder)
    metrics = study.estimate()
    study.report()
    print(demo_summary(study.validate(), metrics, folder))
