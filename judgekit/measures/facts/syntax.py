"""A shell line read by tree-sitter's Bash grammar, as the calls that it makes, in order.

The tree is read leaf by leaf, so a line that is not Bash (PowerShell, cmd, Python) still gives its words.
"""

import re
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_HEREDOC = re.compile(r"(?<!<)<<(?P<tabs>-?)[ \t]*+\\?(?P<quote>['\"]?)(?P<end>[A-Za-z_][\w.-]*+)(?P=quote)")
_LIFTED = re.compile("\ue000([0-9]{1,4})")
_ASSIGNMENT = re.compile(r"\w+=")
_NO_FILES = ("/dev/null", "/dev/stdout", "/dev/stderr", "nul", "$null")
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)\}")
# A backslash before a letter is kept, since it parts the folders of a path on Windows.
_ESCAPE = re.compile(r"\\([^\w.])")
_QUOTED_ESCAPE = re.compile(r'\\(["$`\\])|\\\n')
_OPERATORS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", "&": "&", ";": ";", ";;": ";"}
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_WORDS = (
    *("word", "number", "string", "raw_string", "ansi_c_string", "concatenation", "simple_expansion"),
    *("expansion", "arithmetic_expansion", "brace_expression", "variable_name", *_SUBSTITUTIONS),
)
_GROUPS = ("subshell", "compound_statement", "do_group")
_MASKING = (
    "if_statement",
    "while_statement",
    "case_statement",
    "case_item",
    "c_style_for_statement",
    "negated_command",
)
# The grammar takes quadratic time over these marks, and loops and functions multiply the calls.
_MAX_MARKS, _MAX_CHARS, _MAX_STEPS = 3000, 200_000, 50_000
_MAX_HEREDOCS, _MAX_ROUNDS, _MAX_VALUE = 200, 8, 300


@dataclass(slots=True)
class Call:
    """One simple command, as it was written."""

    words: list[str] = field(default_factory=list)
    then: str = ";"
    writes: tuple[str, ...] = ()
    appends: bool = False
    stdin: str = ""
    masked: bool = False
    fed_by: tuple[str, ...] = ()


def calls(line: str, documents: list[str]) -> list[Call]:
    """Return the calls of a line. `documents` collects its here-documents, for the scripts that it quotes."""
    from tree_sitter import Parser

    line = line.replace("\r\n", "\n")
    if "<<" in line:
        line = _lift_documents(line, documents)
    if len(line) <= _MAX_CHARS and sum(map(line.count, ("|", "<", "=("))) <= _MAX_MARKS:
        source = line.encode(errors="replace")
        reader = _Reader(source, documents)
        if reader.read(Parser(_bash()).parse(source).root_node):
            return reader.calls
    return [Call(["eval"], masked=True)]  # it ran something, and nothing more is known


def followed_by(group: list[Call], operator: str) -> None:
    """Put an operator after calls that run as one. A pipe hides the exit status of them all."""
    for call in group[:-1] if operator == "|" else ():
        call.masked = True
    for call in group[-1:]:
        call.then = operator


def without_documents(word: str) -> str:
    """Remove from a word the marks that stand for here-documents."""
    return _LIFTED.sub("<", word) if "\ue000" in word else word


@cache
def _bash() -> "Language":
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Language(tree_sitter_bash.language())


def _lift_documents(line: str, documents: list[str]) -> str:
    """Turn each here-document into input from a numbered mark.

    The grammar misreads `<<EOF 2>&1 | tail` and `<<EOF; ls`, and ends a text at any line that starts like its
    delimiter.
    """
    at = 0
    for _ in range(_MAX_HEREDOCS):
        opening = _HEREDOC.search(line, at)
        start = line.find("\n", opening.end()) if opening else -1
        if not opening or start < 0:
            break
        at, name = opening.end(), re.escape(opening["end"])
        exact = re.compile(rf"\n\t*+{name}$" if opening["tabs"] else rf"\n{name}$", re.MULTILINE)
        # Inside a quoted script, the closing quote follows the delimiter.
        closing = exact.search(line, start) or re.compile(rf"\n[ \t]*+{name}(?=\s|['\")]|$)").search(
            line, start
        )
        if closing or opening["quote"]:
            stop, after = closing.span() if closing else (len(line), len(line))
            mark = f"<\ue000{len(documents)} "
            documents.append(line[start + 1 : stop + 1])
            line, at = line[: opening.start()] + mark + line[at:start] + line[after:], opening.start()
    return line


class _Reader:
    """A walk over the tree. It keeps its own stack, since a long chain of `&&` nests deeply."""

    def __init__(self, source: bytes, documents: list[str]) -> None:
        self.source, self.documents = source, documents
        self.calls: list[Call] = []
        self.call = Call()
        self.position = 0
        """The end of the last leaf that was read."""
        self.group: int | None = None
        """Where the calls start of a group that has just closed: a redirection or an operator is theirs."""
        self.variables: dict[str, str] = {}
        self.functions: dict[str, list[Call]] = {}
        self.stack: list[Iterator[Node]] = []
        self.steps = 0

    def read(self, root: "Node") -> bool:
        """Collect the calls, and tell whether the line was short enough to read to its end."""
        self.stack.append(iter([root]))
        while self.stack and self.steps < _MAX_STEPS:
            self.steps += 1
            node = next(self.stack[-1], None)
            if node is None:
                self.stack.pop()
            else:
                self.stack.append(self._visit(node))
        self._end_call(";")
        return not self.stack

    def _visit(self, node: "Node") -> Iterator["Node"]:
        """Read a node. Each node that it yields is read before it goes on."""
        kind = node.type
        # After a pipeline of three, the grammar can take the next line for more arguments.
        if b"\n" in self.source[self.position : node.start_byte].replace(b"\\\n", b""):
            self._end_call("\n")
        self.position = node.start_byte
        if kind in _WORDS or kind == "variable_assignment":
            yield from self._word(node)
        elif kind in ("file_redirect", "herestring_redirect"):
            yield from self._redirect(node)
        elif kind in _OPERATORS and not node.is_missing:
            self._end_call(_OPERATORS[kind])
        elif kind in ("test_command", "declaration_command", "unset_command"):
            self.call.words += self._text(node).split()
        elif kind in (*_GROUPS, *_MASKING, "for_statement", "function_definition"):
            yield from self._compound(node)
        elif kind != "comment" and not kind.startswith("heredoc_"):
            yield from node.children
        self.position = node.end_byte

    def _compound(self, node: "Node") -> Iterator["Node"]:
        fed_by = self._upstream()
        self._end_call(";")
        first, body = len(self.calls), node.child_by_field_name("body")
        if node.type == "for_statement" and body:
            fed_by = yield from self._loop(node, body)
        elif node.type in ("function_definition", "c_style_for_statement") and body:
            yield body
        else:
            yield from (child for child in node.children if child.type not in _WORDS)
        self._end_call(";")
        self.group = first
        for call in self.calls[first:]:
            self.steps += 1
            call.masked |= node.type not in _GROUPS and node.type != "function_definition"
            call.fed_by = call.fed_by or fed_by
        if node.type == "function_definition" and (name := node.child_by_field_name("name")):
            self.functions[self._text(name)] = self.calls[first:]
            del self.calls[first:]

    def _loop(self, node: "Node", body: "Node") -> Generator["Node", None, tuple[str, ...]]:
        """Read the body of a `for` once for each value, and return the words of a computed list of values."""
        first, values = len(self.calls), node.children_by_field_name("value")
        for value in values:
            yield from self._substitutions(value)
        fed_by = tuple(word for call in self.calls[first:] for word in call.words)
        variable = node.child_by_field_name("variable")
        for value in values[:_MAX_ROUNDS] or [node]:
            self._assign(self._text(variable) if variable else "", self._value(value) if values else "$@")
            self.position = body.start_byte
            yield body
        return fed_by

    def _word(self, node: "Node") -> Iterator["Node"]:
        first = len(self.calls)
        yield from self._substitutions(node)
        self.call.fed_by += tuple(word for call in self.calls[first:] for word in call.words)[:_MAX_VALUE]
        self.call.words.append(self._value(node))

    def _substitutions(self, node: "Node") -> Iterator["Node"]:
        """Read the commands inside a word. They run first, and neither break a chain nor end it."""
        if node.type in _SUBSTITUTIONS:
            first, outer, group = len(self.calls), self.call, self.group
            self.call, self.position = Call(), node.start_byte
            yield from node.children
            self._end_call(";")
            self.call, self.group = outer, group
            for call in self.calls[first:]:
                self.steps += 1
                call.masked, call.then = True, "&&"
        elif node.child_count:
            parts = node.named_children
            for _ in range(3):  # an assignment of a concatenation of a string
                parts = [
                    sub
                    for part in parts
                    for sub in ([part] if part.type in _SUBSTITUTIONS else part.children)
                ]
            for part in parts:
                if part.type in _SUBSTITUTIONS:
                    yield from self._substitutions(part)

    def _redirect(self, node: "Node") -> Iterator["Node"]:
        operator = next((child.type for child in node.children if not child.is_named), "")
        words = [child for child in node.named_children if child.type in _WORDS]
        if not words:
            return
        owners = [self.call] if self.call.words or self.group is None else self.calls[self.group :]
        first, target = len(self.calls), self._value(words[0])
        yield from self._substitutions(words[0])
        if owners and owners[0] is not self.call:  # `done < <(find …)` runs before its loop
            feeders = self.calls[first:]
            self.calls[first - len(owners) :] = feeders + owners
            for call in owners:
                call.fed_by += tuple(word for feeder in feeders for word in feeder.words)[:_MAX_VALUE]
        lifted = _LIFTED.fullmatch(target)
        for place, call in enumerate(owners):
            self.steps += 1
            if lifted and int(lifted[1]) < len(self.documents):
                call.stdin = self.documents[int(lifted[1])]
            elif operator == "<<<":
                call.stdin = f"{target}\n"
            elif operator.endswith((">", ">|")) and target.lower() not in _NO_FILES and target[1:2] != "(":
                call.writes += (target,)
                call.appends = operator.endswith(">>") or place > 0
        self.position = words[0].end_byte
        yield from words[1:]  # the grammar takes the arguments after a redirection for more of its targets

    def _end_call(self, operator: str) -> None:
        call, self.call = self.call, Call()
        if call.words and all(map(_ASSIGNMENT.match, call.words)):
            for word in call.words:
                self._assign(*word.split("=", 1))
            call.words = [":"] if self.calls else []  # `pytest; status=$?` exits with 0
        if not call.words:
            if self.group is not None and self.group < len(self.calls) and self.calls[-1].then != "&":
                followed_by(self.calls[self.group :], operator)
        else:
            call.fed_by += self._upstream()
            body = self.functions.get(call.words[0])
            self.calls += (
                [replace(each, writes=each.writes + call.writes) for each in body] if body else [call]
            )
            followed_by(self.calls[-len(body or [call]) :], operator)
            self.steps += len(body or ())
        self.group = None

    def _upstream(self) -> tuple[str, ...]:
        """Return the words of the pipeline that leads into the next call."""
        if self.calls and self.calls[-1].then == "|":
            return (*self.calls[-1].fed_by, *self.calls[-1].words)[:_MAX_VALUE]
        return ()

    def _assign(self, name: str, value: str) -> None:
        if len(value) <= _MAX_VALUE and "$" not in value and "`" not in value:
            self.variables[name] = value
        else:
            self.variables.pop(name, None)

    def _text(self, node: "Node") -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")

    def _value(self, node: "Node") -> str:
        """Return a word without its quotes, and with the variables that the line itself has set."""
        kind = node.type
        if kind in ("concatenation", "variable_assignment"):
            return "".join(map(self._value, node.children))
        text = self._text(node)
        if kind == "raw_string":
            return text[1:-1]
        if kind == "ansi_c_string":
            return text[2:-1].replace("\\n", "\n").replace("\\t", "\t")
        if self.variables and "$" in text:
            text = _VARIABLE.sub(lambda name: self.variables.get(name[1] or name[2], name[0]), text)
        if kind == "string":
            return _QUOTED_ESCAPE.sub(r"\1", text[1:-1]) if "\\" in text else text[1:-1]
        return _ESCAPE.sub(r"\1", text).strip("\n") if "\\" in text else text
