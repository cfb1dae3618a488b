import signal
from contextlib import suppress
from typing import Annotated

import typer

from judgekit.cli.shared import say
from judgekit.errors import InputError


def command(
    port: Annotated[int, typer.Option(min=0, max=65535, help="If it is busy, a free one is taken.")] = 8080,
    rater: Annotated[
        str | None, typer.Option(help="Your handle, at the first start. By default, your user name.")
    ] = None,
) -> None:
    """Run a Label Studio on this machine only, until Ctrl-C.

    It sends the open tasks and prints the link to the queue, and the login. While it runs, `push` and `pull`
    need no settings. Its data is kept in .judgekit/studio.

    \b
    Example:
      judgekit studio --rater ann
    """
    from judgekit.report import labeling
    from judgekit.study.verbs import Study

    study = Study()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), study.studio(port=port, rater=rater) as server:
        try:
            queues = str(study.push(url=server.url))
        except InputError as error:
            queues = labeling.NOT_PUSHED.format(error=error)
        print(server, queues, sep="\n", flush=True)
        if not server.process:
            say(labeling.STUDIO_ELSEWHERE)
            return
        say(labeling.STUDIO_RUNNING)
        server.wait()
    say(labeling.STUDIO_STOPPED)
