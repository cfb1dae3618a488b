"""OpenAI's Codex CLI: its rollout files."""

import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from judgekit.sessions import files, subagents
from judgekit.sessions.amendments import inherit
from judgekit.sessions.formats.codex_calls import CallTracker
from judgekit.sessions.formats.codex_items import ItemTracker
from judgekit.sessions.model import Action, Session
from judgekit.sessions.node import Node
from judgekit.sessions.recorder import Recorder

_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "tool_search_call")
_QUIET = (
    "compacted",
    "world_state",
    "inter_agent_communication_metadata",
    "agent_message",
    "ghost_snapshot",
    "additional_tools",
    "token_usage_record",
)
_INJECTED = re.compile(r"<[a-z_]+>|# AGENTS\.md")
_TIME_ORDERED = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-")
_FINAL = {"final_answer": True, "commentary": False}


def matches(record: Node) -> bool:
    return record["type"].word in ("session_meta", "response_item", "event_msg") and "payload" in record


def read(path: Path) -> Iterator[Session]:
    session, base = _read(path)
    # A fork may hold no copy of its parent's turns, and only name the part of that log which it goes on from.
    seen = {path.absolute()}
    while (parent := subagents.with_id(path, base["thread_id"].word)) and parent not in seen:
        seen.add(parent)
        earlier, base = _read(parent, base["end_byte_offset"].number)
        if session.turns:
            inherit(session, earlier.turns)
    yield session


def _read(path: Path, end: int | None = None) -> tuple[Session, Node]:
    """Read a log up to a byte, with its subagents' calls. Return also where its history is, if elsewhere."""
    reader = _CodexReader(path)
    delegated, idle = [], []
    for child in subagents.children(path):
        inner = _CodexReader(child)
        inner.log.amendments = reader.log.amendments
        inner.read(deque())
        delegated += inner.timed
        idle += [inner] if inner.reported and not inner.timed else []
        reader.log.session.damage += (f"{child.name}, {place}" for place in inner.log.session.damage)
    reader.adopted = subagents.has_parent(path)
    reader.read(deque(sorted(delegated, key=lambda entry: entry[0])), end)
    for action in reader.log.calls.values() if idle else ():
        if action.kind == "subagent" and any(name in action.output for inner in idle for name in inner.names):
            reader.log.amendments.made_no_call(action)
    return reader.log.finish(), reader.base


class _CodexReader:
    def __init__(self, path: Path) -> None:
        self.path, self.log = path, Recorder(path, "codex")
        self.calls, self.items = CallTracker(self.log), ItemTracker(self.log)
        self.base = Node()
        self.names: list[str] = []
        """What a parent's call would name this session by."""
        self.asked = ""
        """A prompt that is known only from its event, and whose turn has not begun."""
        self.working = self.reported = self.passed_over = False
        self.timed: list[tuple[str, str, Action]] = []
        """The time, id and action of each call that is not a copy."""
        self.adopted = self.forked = self.copied = self.has_events = False
        self.idle = True
        self.root = self.task = ""

    def read(self, delegated: deque[tuple[str, str, Action]], end: int | None = None) -> None:
        log = self.log
        for record in files.lines(self.path, log.session.damage, end):
            type, payload, time = record["type"].word, record["payload"], record["timestamp"].word
            while delegated and log.calls and delegated[0][0] < time:
                _, id, action = delegated.popleft()
                if id not in log.calls:
                    log.add(id, action, delegated=True)
            if type == "response_item":
                self._item(payload, time)
            elif type == "event_msg":
                self._event(payload, time)
            elif type == "turn_context":
                log.models[payload["model"].word] += 1
                self._begin(payload["turn_id"].word)
            elif type == "session_meta":
                self.root = (payload["forked_from_id"] or payload["id"]).word
                if not log.session.name:
                    log.session.name, log.session.cwd = payload["id"].word, payload["cwd"].word
                    self.forked, log.inherited = bool(payload["forked_from_id"]), self.adopted
                    self.base = payload["history_base"]
                    self.names = [f'"{payload[key].word}"' for key in ("id", "agent_path") if payload[key]]
            elif type not in _QUIET:
                log.skip(type)
        self.items.amend()

    @property
    def _key(self) -> object:
        # A fork rewrites the times of what it copies, and keeps the ids of the turns.
        return (self.root, self.task or len(self.log.session.turns))

    def _begin(self, task: str) -> None:
        if task in ("", self.task):
            return
        self.task, self.idle, own = task, True, self.log.session.name
        self.working = self.reported = False
        # Ids start with their time, so a turn older than the fork is its parent's.
        self.copied = self.forked and task < own and all(map(_TIME_ORDERED.match, (task, own)))
        self.log.inherited = self.adopted or self.copied
        self.log.wake(self._key)

    def _event(self, event: Node, time: str) -> None:
        log, type = self.log, event["type"].word
        if type == "task_started":
            self._begin(event["turn_id"].word)
            self.idle = True
        elif type == "user_message":
            (log.prompt if self.idle else log.steer)(event["message"].text, self._key)
            self.idle, self.has_events = False, True
        elif type == "task_complete":
            if event["last_agent_message"]:
                log.stopped()
            self.idle, self.working, self.reported = True, False, bool(event["last_agent_message"])
        elif type in ("turn_aborted", "error"):
            log.cut_short()
            self.idle, self.working = True, False
        elif type == "exec_command_end":
            self.calls.ended(event)
        elif type == "item_completed":
            item = event["item"]
            if item["type"].word in ("CommandExecution", "FileChange"):
                self.items.completed(event, time)
            elif item["type"].word == "UserMessage" and not self.has_events and self.passed_over:
                self.asked = item["content"].text

    def _acted(self) -> None:
        """Note that the agent has begun on the task, and give its turn a prompt that looked injected."""
        self.working = bool(self.task)
        if self.asked:
            turn = self.log.turn
            self.log.amendments.set_prompt(turn, "\n\n".join(filter(None, [turn.prompt, self.asked])))
            self.asked = ""

    def _item(self, item: Node, time: str) -> None:
        log, type, id = self.log, item["type"].word, item["call_id"].word
        if type == "message":
            text = item["content"].text
            if item["role"].word == "assistant":
                log.say(_prose(text), _FINAL.get(item["phase"].word))
                self._acted()
            elif item["role"].word == "user" and not self.has_events:
                self.passed_over = bool(_INJECTED.match(text))
                if not self.passed_over:
                    log.offer(text, self._key, joins=self.working)
        elif type == "reasoning":
            log.think(item["content"].text or item["summary"].text)
        elif type in _CALLS:
            made = self.calls.call(id, item)
            self.timed += ((time, key, log.calls[key]) for key in made if not self.copied)
            if made:
                self.items.began(id, time, [log.calls[key] for key in made], item["input"].word)
                self._acted()
        elif type.endswith("_output"):
            self.calls.output(id, item["output"])
            for ended in {id, self.calls.origin(id)}:
                self.items.ended(ended, time, item["output"])
        elif type == "web_search_call":
            target = (item["action"]["query"] or item["action"]["url"]).text
            log.add("", Action(0, "web_search", "web", target, outcome="ok"))
        elif type not in _QUIET:
            log.skip(type)


def _prose(text: str) -> str:
    """Return a message's words. A review's report is JSON, which holds its findings and its conclusion."""
    review = Node(text).parsed
    if "findings" not in review:
        return text
    findings = (f"- {finding['title'].text}: {finding['body'].text}" for finding in review["findings"])
    return "\n".join([*findings, "", review["overall_explanation"].text])
