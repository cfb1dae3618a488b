import signal
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from judgekit.cli.labeling import rater_or_user
from judgekit.cli.shared import say
from judgekit.errors import InputError

if TYPE_CHECKING:
    from judgekit.labeling.local import Studio
    from judgekit.study.folder import StudyFolder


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
    from judgekit.labeling import local
    from judgekit.study.folder import StudyFolder
    from judgekit.study.labeling_server import studio_folder

    study = StudyFolder.open()
    folder = studio_folder(study)
    if studio := local.running(folder):
        say("This study's Label Studio is running in another terminal.")
        _announce(study, studio)
        return
    name = rater_or_user(rater)
    first = not (folder / "data").exists()
    say(
        "Starting Label Studio"
        + (". The first start installs it, and takes a minute or two." if first else "…")
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), local.start(folder, name, port) as studio:
        _announce(study, studio)
        say("Leave this running, and run `judgekit pull` in another terminal. Ctrl-C stops it.")
        while studio.alive():
            time.sleep(1)
        raise InputError(
            f"Label Studio ended: see {folder / 'server.log'}. Its data is kept; start it again."
        )
    say("Stopped. Labels that were not pulled are kept for the next `judgekit studio`.")


def _announce(study: "StudyFolder", studio: "Studio") -> None:
    from judgekit.report import labeling
    from judgekit.study.labeling_server import push

    try:
        queues = labeling.pushed(push(study, url=studio.url))
    except InputError as error:
        queues = [f"{error} Then run `judgekit push`."]
    print(
        f"Label Studio   {studio.url}",
        f"login          {studio.login.email}",
        f"password       {studio.login.password}",
        f"other raters   sign up at {studio.invitation}",
        *queues,
        sep="\n",
        flush=True,
    )
