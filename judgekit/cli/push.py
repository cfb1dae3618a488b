from judgekit.cli.labeling import Url
from judgekit.cli.shared import Json, StepName, print_json, say


def command(step: StepName = None, url: Url = None, as_json: Json = False) -> None:
    """Send the open tasks and the disagreements to Label Studio.

    No verdict, score or stratum is sent, and running it twice does no harm.

    \b
    Examples:
      judgekit push
      LABEL_STUDIO_API_KEY=… judgekit push --url https://studio.example.org
    """
    from judgekit.report import labeling
    from judgekit.study import labeling_server
    from judgekit.study.folder import StudyFolder

    study = StudyFolder.open()
    pushed = labeling_server.push(study, step, url)
    if url and labeling_server.remember(study, url):
        say("Saved the address in judgekit.toml. The token is not saved.")
    if as_json:
        print_json({"queues": pushed})
    else:
        print(*labeling.pushed(pushed), sep="\n")
        say("Next: `judgekit pull`, when people have labelled")
