from judgekit.cli.labeling import Url
from judgekit.cli.shared import Json, StepName, say, show


def command(step: StepName = None, url: Url = None, as_json: Json = False) -> None:
    """Send the open tasks and the disagreements to Label Studio.

    No verdict, score or stratum is sent, and running it twice does no harm.

    \b
    Examples:
      judgekit push
      LABEL_STUDIO_API_KEY=… judgekit push --url https://studio.example.org
    """
    from judgekit.report import labeling
    from judgekit.study.verbs import Study

    pushed = Study().push(step, url=url)
    if pushed.saved_url:
        say(labeling.URL_SAVED)
    show(pushed, as_json)
    if not as_json:
        say(labeling.AFTER_PUSH)
