"""Looking into JSON whose shape varies with the version of the program that wrote it."""

import json
from collections.abc import Iterator

import msgspec


class Node:
    """A JSON value. Asking for what it does not hold gives an empty value, so no reader crashes on it."""

    __slots__ = ("value",)

    def __init__(self, value: object = None) -> None:
        self.value = value

    def __getitem__(self, key: str) -> "Node":
        return Node(self.value.get(key) if isinstance(self.value, dict) else None)

    def __contains__(self, key: str) -> bool:
        return isinstance(self.value, dict) and key in self.value

    def __iter__(self) -> Iterator["Node"]:
        return map(Node, self.value if isinstance(self.value, list) else ())

    def __bool__(self) -> bool:
        return bool(self.value)

    def entries(self) -> Iterator[tuple[str, "Node"]]:
        """Yield the keys and values of an object."""
        if isinstance(self.value, dict):
            yield from ((key, Node(value)) for key, value in self.value.items())

    @property
    def word(self) -> str:
        """A name or an id, which some programs write as a number."""
        return str(self.value) if isinstance(self.value, str | int | float) else ""

    @property
    def number(self) -> int | None:
        value = self.value
        return value if type(value) is int and abs(value) < 1 << 63 else None

    @property
    def text(self) -> str:
        """A string, or the text of a list of content blocks."""
        if isinstance(self.value, str):
            return self.value
        return "\n".join(filter(None, (block.word or block["text"].word for block in self)))

    @property
    def parsed(self) -> "Node":
        """The object that a string of JSON holds, as a call's arguments often do; otherwise this node."""
        if isinstance(self.value, str) and self.value.lstrip()[:1] == "{":
            try:
                return Node(msgspec.json.decode(self.value))
            except (ValueError, RecursionError):
                pass
        return self


def repaired(data: bytes) -> Iterator[bytes]:
    """Yield strict JSON for each value in the nearly valid JSON that harnesses write.

    That covers two values on one line, NaN, and an emoji cut in half. Any other damage raises ValueError.
    """
    text = data.decode("utf-8-sig", "replace").strip()
    decoder, place = json.JSONDecoder(parse_constant=lambda _: None), 0
    while place < len(text):
        value, place = decoder.raw_decode(text, place)
        yield json.dumps(value, ensure_ascii=False).encode(errors="replace")
        while text[place : place + 1].isspace():
            place += 1
