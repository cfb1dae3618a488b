"""Inspect: an evaluation's log, as JSON or as a zip. Each sample is a session."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

from judgekit import archives
from judgekit.errors import InputError
from judgekit.limits import LOG_BYTES
from judgekit.sessions import files
from judgekit.sessions.formats import chat
from judgekit.sessions.model import Session
from judgekit.sessions.node import Node
from judgekit.sessions.recorder import Recorder


def matches(document: Node) -> bool:
    return "task" in document["eval"] and ("samples" in document or "status" in document)


def read(path: Path) -> Iterator[Session]:
    damage: list[str] = []
    for run, sample in samples(path, damage):
        yield _session(path, run, sample)
    yield Session("", str(path), "inspect", damage=damage)


def samples(path: Path, damage: list[str]) -> Iterator[tuple[Node, Node]]:
    """Yield each sample as the log holds it, paired with the description of its run."""
    if files.start(path, 2) == b"PK":
        yield from _archived(path, damage)
        return
    for document, found in files.documents(path):
        damage += found
        yield from ((document["eval"], sample) for sample in document["samples"])


def is_archive(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return not set(archives.HEADERS).isdisjoint(archive.namelist())
    except archives.BROKEN:
        return path.suffix == ".eval"


def _archived(path: Path, damage: list[str]) -> Iterator[tuple[Node, Node]]:
    try:
        archive = zipfile.ZipFile(path)
    except archives.BROKEN:
        raise InputError(f"{path}: a broken zip file. Copy the log again, or leave it out.") from None
    with archive:
        members = archives.members(archive)
        if sum(member.file_size for member in members.values()) > (limit := files.unpacked_limit(path)):
            raise files.too_large(path, limit)
        headers = (
            _member(archive, members[name], f"{path}, {name}") for name in archives.HEADERS if name in members
        )
        header = next(headers, Node())
        for name, member in members.items():
            if archives.is_sample(name):
                try:
                    yield header["eval"], _member(archive, member, name)
                except InputError as error:
                    damage.append(str(error))


def _member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, place: str) -> Node:
    """Unpack and parse one file of the archive. An error names it as `place`."""
    if member.file_size > LOG_BYTES:
        raise files.too_large(place, LOG_BYTES)
    return files.document(archives.unpack(archive, member, place), place)


def _session(path: Path, run: Node, sample: Node) -> Session:
    log = Recorder(path, "inspect")
    session, id = log.session, sample["id"].word
    position = f"{run['run_id'].word}/{run['task_id'].word}/{id}/{sample['epoch'].word}"
    session.name = sample["uuid"].word or position
    session.task, session.model = f"{run['task'].word}/{id}", run["model"].word
    session.agent = run["solver"].word or session.agent
    session.task_outcome = next((score["value"].word for _, score in sample["scores"].entries()), "")
    messages = Node(_attached(sample["messages"].value, sample["attachments"]))
    chat.replay(log, messages)
    if sample["error"] or sample["limit"]:
        log.cut_short()
    session.tool_calls = len({call["id"].word for message in messages for call in message["tool_calls"]})
    log.models.clear()
    return log.finish()


def _attached(value: object, attachments: Node) -> object:
    """Replace each reference to an attachment with the attachment's text."""
    if isinstance(value, list):
        return [_attached(part, attachments) for part in value]
    if isinstance(value, dict):
        return {key: _attached(part, attachments) for key, part in value.items()}
    if isinstance(value, str) and value.startswith("attachment://"):
        return attachments[value.removeprefix("attachment://")].text or value
    return value
