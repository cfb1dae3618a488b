"""Codex's tool calls, whose outcomes come in headers, in later polls, and out of scripts."""

import json
import re

from judgekit.sessions import outcomes
from judgekit.sessions.model import Outcome
from judgekit.sessions.node import Node
from judgekit.sessions.recorder import Recorder
from judgekit.sessions.tools import kind_of

_CELL = re.compile(r"Script running with cell ID (\w+)")
_UNDONE = re.compile(r"(\w+ (?:verification )?failed|failed to parse)|(?:\w+ )*(?:rejected|aborted)")
_INNER = re.compile(r"\btools\.(\w+)\(")
_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\]|\\.)*+`"""
_FIELD = re.compile(rf"""\b(cmd|command|chars|session_id|step|status)["']?: *({_STRING}|\d+)""", re.DOTALL)
_PATCH = re.compile(rf"""(?=["'`]\*\*\* Begin Patch)(?:{_STRING})""", re.DOTALL)
_MOST_INNER = 30  # each may be given the whole script's output


class CallTracker:
    def __init__(self, log: Recorder) -> None:
        self._log = log
        self._scripts: dict[str, list[str]] = {}
        """The calls inside each script, by its id and by the cell in which it still runs."""
        self._polls: dict[str, str] = {}
        self._waits: dict[str, str] = {}
        """By call, the process that it polls and the script that it waits for."""

    def call(self, id: str, item: Node) -> list[str]:
        """Record a call, and return the ids of its actions."""
        log = self._log
        if id in log.calls or id in self._scripts:
            return []
        tool = item["name"].word or item["type"].word.removesuffix("_call")
        given = (item["arguments"] or item["input"] or item["action"]).parsed
        inner = _inside(given.text) if tool == "exec" else []
        calls = {id: (tool, given)}
        if 0 < len(inner) <= _MOST_INNER:
            calls = {f"{id}/{place}": call for place, call in enumerate(inner)}
            self._scripts[id] = list(calls)
            log.session.tool_calls -= len(calls) - 1  # the script counts as one
        for key, (tool, given) in calls.items():
            log.call(key, tool, given)
            if tool == "write_stdin":
                self._polls[key] = given["session_id"].word
            elif tool == "wait":
                self._waits[key] = f"cell {given['cell_id'].word}"
        return list(calls)

    def output(self, id: str, output: Node) -> None:
        if inner := self._scripts.get(self._waits.get(id, id)):
            self._log.result(id, "")
            self._script(inner, output)
            return
        text = output.text or output["content"].text
        if "exit_code" in (wrapped := Node(text).parsed)["metadata"]:
            self._settle(id, wrapped["output"].text, wrapped["metadata"]["exit_code"].number)
        elif found := outcomes.codex(text):
            self._settle(id, found.output, found.exit_code, found.job)
        elif text.startswith("aborted by user after"):
            self._log.result(id, text, "unknown")
        elif undone := _UNDONE.match(text[:100]):
            outcome: Outcome = "failed" if undone[1] and "Rejected(" not in text else "not_run"
            self._log.result(id, text, outcome)
        elif (action := self._log.calls.get(id)) and action.exit_code is None:
            told = outcomes.by_text(action, text) if action.kind == "edit" else None
            self._log.result(id, text, "not_run" if text.startswith("unsupported ") else told)

    def origin(self, id: str) -> str:
        """Return the id of the script that this call waits for, or else its own."""
        return self._scripts.get(self._waits.get(id, ""), [id])[0].partition("/")[0]

    def ended(self, event: Node) -> None:
        """Record the event that some versions write when a process ends, whether or not it was polled."""
        id, code = event["call_id"].word, event["exit_code"].number
        if code is not None and (action := self._log.calls.get(id)) and action.outcome == "unknown":
            self._log.background(id, id, "")
            self._log.progress(id, event["aggregated_output"].text, exit_code=code)

    def _settle(self, id: str, output: str, code: int | None, job: str = "") -> None:
        log = self._log
        action = log.calls.get(id)
        if action is None or action.exit_code is not None:
            return
        if id in self._polls and (polled := log.running.get(self._polls[id])):
            log.result(id, "")
            if polled.exit_code is None:
                log.progress(self._polls[id], output, exit_code=code)
        elif job:
            log.background(id, job, output)
        else:
            log.result(id, output, "unknown", code)

    def _script(self, ids: list[str], output: Node) -> None:
        """Divide a script's output among the calls inside it. If that cannot be done, each gets all of it."""
        blocks = [block["text"].text for block in output] or [output.text]
        header, _, first = blocks[0].partition("Output:\n")
        printed = [first, *blocks[1:]] if first else blocks[1:]
        if cell := _CELL.match(header):
            self._scripts[f"cell {cell[1]}"] = ids
        # A script may print one JSON array, with a result for each call.
        listed = [*Node(f'{{"all":{printed[0]}}}').parsed["all"]] if len(printed) == 1 < len(ids) else []
        if len(listed) == len(ids):
            divided = listed
        elif len(printed) == len(ids):
            divided = [Node(text).parsed if '"output"' in text else Node(text) for text in printed]
        else:
            divided = [Node("\n".join(printed))] * len(ids)
        for id, result in zip(ids, divided, strict=True):
            action = self._log.calls[id]
            if "output" in result and ("exit_code" in result or "session_id" in result):
                self._settle(id, result["output"].text, result["exit_code"].number, result["session_id"].word)
                continue
            text = result.text or (json.dumps(result.value, ensure_ascii=False) if result else "")
            if action.tool == "write_stdin" or kind_of(action.tool) == "command":
                # That the script completed says nothing of how a command in it ended.
                self._settle(id, action.output + text, None)
            elif not cell:
                alone: Outcome = "failed" if len(ids) == 1 else "unknown"
                self._log.result(id, text, "ok" if header.startswith("Script completed") else alone)


def _inside(script: str) -> list[tuple[str, Node]]:
    """Return the calls that a script makes, as far as their arguments are written out in it."""
    patches = _PATCH.findall(script) if script.count("*** Begin Patch") <= _MOST_INNER else []
    parts = _INNER.split(_PATCH.sub("", script) if patches else script)
    calls = []
    for tool, rest in zip(parts[1::2], parts[2::2], strict=True):
        fields = [(key, _literal(value)) for key, value in _FIELD.findall(rest)]
        given: object = dict(reversed(fields))
        if tool == "apply_patch":
            given = _literal(patches.pop(0)) if patches else ""
        elif tool == "update_plan":
            given = {"plan": [dict(fields[place : place + 2]) for place in range(0, len(fields), 2)]}
        elif not fields:
            given = rest.partition(");")[0]
        calls.append((tool, Node(given)))
    return calls


def _literal(source: str) -> str:
    """Return the value of a JavaScript number or string literal, as text."""
    if source.isdigit():
        return source
    escapes = {"n": "\n", "t": "\t", "u": "\\u"}
    return re.sub(r"\\(.)", lambda found: escapes.get(found[1], found[1]), source[1:-1])
