"""The verbs of labelling on a Label Studio server: which server, push and pull."""

import os
from contextlib import AbstractContextManager
from pathlib import Path

from judgekit.errors import InputError
from judgekit.labeling import local, sync
from judgekit.labeling.log import LabelSource
from judgekit.labeling.server import TOKEN_VARIABLE, Server, address, connect
from judgekit.labeling.snapshot import Changes
from judgekit.study.folder import StudyFolder
from judgekit.study.labeling import queues

URL_VARIABLE = "LABEL_STUDIO_URL"


def studio_folder(study: StudyFolder) -> Path:
    return study.private / "studio"


def _connect(study: StudyFolder, url: str | None) -> AbstractContextManager[Server]:
    """The option's server, or else the running local one, the environment's, or that of judgekit.toml."""
    own = local.running(studio_folder(study))
    url = url or (own and own.url) or os.environ.get(URL_VARIABLE) or study.settings.studio.url
    if not url:
        raise InputError(
            "No Label Studio is running for this study. Start `judgekit studio` in another terminal, or "
            f"name your team's with --url and put its token in {TOKEN_VARIABLE}. "
            "`judgekit label` needs no server."
        )
    url = address(url)
    # The saved token goes to the server that it was made for, and nowhere else.
    token = own.login.token if own and url == own.url else os.environ.get(TOKEN_VARIABLE, "").strip()
    if not token:
        raise InputError(
            f"Label Studio at {url} needs a token. Make one under Account & Settings there, and put it in "
            f"the environment variable {TOKEN_VARIABLE}."
        )
    return connect(url, token)


def push(study: StudyFolder, name: str | None = None, url: str | None = None) -> list[sync.Pushed]:
    found = queues(study, name)
    with _connect(study, url) as server, study.lock():
        return [pushed for queue in found for pushed in sync.push(queue, server)]


def pull(
    study: StudyFolder,
    name: str | None = None,
    url: str | None = None,
    source: LabelSource | None = None,
    rater: str | None = None,
) -> dict[str, Changes]:
    found = queues(study, name)
    # The lock covers the download too: an older snapshot, written later, would withdraw newer labels.
    with _connect(study, url) as server, study.lock():
        pulled = {queue.step.name: sync.pull(queue, server, source, rater) for queue in found}
    if not any(pulled.values()):
        raise InputError("No tasks have been sent to Label Studio yet. Run `judgekit push`.")
    return {step: changes for step, changes in pulled.items() if changes}


def remember(study: StudyFolder, url: str) -> bool:
    """Save a team's address in judgekit.toml. Whether that changed it."""
    own = local.running(studio_folder(study))
    if address(url) in (study.settings.studio.url, own and own.url):
        return False
    study.save_settings({("studio", "url"): address(url)})
    return True
