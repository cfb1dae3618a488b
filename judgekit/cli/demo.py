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
    from judgekit.report import of_study, publish
    from judgekit.report import study as view
    from judgekit.study import demo, files
    from judgekit.study.folder import StudyFolder
    from judgekit.study.metrics import Gate

    for line in demo.run(folder):
        say(line)
    gate = Gate(study := StudyFolder(folder))
    releases = [gate.release(name) for name in study.metrics]
    files.write(study.reports / "metrics.json", view.gate_json(study, gate.rulings(), releases))
    publish.write(of_study.gather(study), page := folder / "reports" / "report.html", None, lambda _: None)
    judges = [view.validation(study, each).partition("\n\n")[0] + "\n" for each in gate.rulings()]
    print("", *view.top(study), *judges, *(line for one in releases for line in view.release(one)), sep="\n")
    print(f"\nOpen {page} in a browser. In {folder}, try `judgekit status`, `disagreements` and `gate`.")
