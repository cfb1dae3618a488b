"""A step's labelling screen in Label Studio: its config, its instructions, and each task's data."""

import re
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from html import escape as _escape
from importlib.resources import files
from itertools import zip_longest

from judgekit.judging.evidence import EvidenceNote, ShownAction, laid_out
from judgekit.labeling.log import CANT_TELL, NOTHING
from judgekit.labeling.queue import CANT_TELL_KEY, FLAG_KEYS, GIVEN, Queue
from judgekit.labeling.task import excerpt_field, opened, title

# The names of our controls and keys, and the columns that Label Studio's flat exports write over.
RESERVED = {"item_id", "judgekit", "label", "entries", "flags", "note", "id", "annotator", "annotation_id"}
RESERVED |= {"created_at", "updated_at", "lead_time"}
_KEY_ROWS = "1234567890qwertyuiopasdzxcvbnm"
"""The keyboard's rows, without the keys of flags."""
escape = partial(_escape, quote=False)
_WORD = re.compile(r"(\w+)")
_PARTICULAR = re.compile(r"\d\d|[^\W_]_[^\W_]|[a-z][A-Z]")


def literal(text: str) -> str:
    """Keep Label Studio from replacing `$name` by a task's data, which only an unseen character does."""
    return re.sub(r"[\x00-\x1f]", " ", text).replace("$", "$\N{WORD JOINER}")


class Screen:
    """What a queue's raters or adjudicators see."""

    def __init__(self, queue: Queue) -> None:
        self.queue = queue
        step = queue.step
        controls = {one.control for one in queue.asked}
        self.keys: dict[str, str] = {}
        """Each field's name in a task's data."""
        for name in (*queue.fields, *step.more, *([GIVEN] if queue.adjudicate else [])):
            key = re.sub(r"\W", "_", name, flags=re.ASCII)
            while key in RESERVED or key in controls or key in self.keys.values() or not key[:1].isalpha():
                key = f"field_{key}"
            self.keys[name] = key
        self.markup = {excerpt_field(step), *step.more} - {*queue.fields[:1]}
        """The fields that go as escaped HTML, so that actions in them can be laid out."""

    @cached_property
    def config(self) -> str:
        """The labelling config, in Label Studio's XML."""
        from jinja2 import Environment

        queue, step = self.queue, self.queue.step
        flags = zip_longest(step.flags, FLAG_KEYS[: len(step.flags)], fillvalue="")
        environment = Environment(autoescape=True, trim_blocks=True, keep_trailing_newline=True)
        environment.filters |= {"literal": literal, "title": title}
        template = (files("judgekit.labeling.studio") / "screen.xml").read_text(encoding="utf-8")
        return environment.from_string(template).render(
            step=step,
            queue=queue,
            keys=self.keys,
            anchor=next(iter(self.keys.values()), ""),
            markup=self.markup,
            given=GIVEN,
            questions=list(zip(queue.asked, _options(queue), strict=True)),
            flags=[(flag, key, _caption(key, "", step.flags[flag])) for flag, key in flags],
        )

    @cached_property
    def instructions(self) -> str:
        """The codebook in HTML, with no images and none of its own markup."""
        from markdown_it import MarkdownIt

        text = "\n\n".join(dict.fromkeys(one.instructions for one in self.queue.asked))
        body = MarkdownIt("js-default").disable("image").render(text)
        return f'<div class="jk-codebook">{body}</div>'

    def data(self, fields: dict[str, str]) -> dict[str, str]:
        """Turn a task's fields into the data that the config refers to."""
        data = {}
        for name, key in self.keys.items():
            text = fields[name]
            if name in self.markup:
                is_excerpt = name == excerpt_field(self.queue.step)
                about = fields[self.queue.fields[0]] if is_excerpt else ""
                text = _html(text, _marker(about), opened(self.queue.step, fields) if is_excerpt else {})
            data[key] = text.replace("\0", "␀")  # PostgreSQL, behind a team's server, cannot store a NUL
        return data


def _options(queue: Queue) -> list[list[tuple[str, str, str]]]:
    """List, for each question of a screen, its labels with their keys and captions."""
    found, rows = [], iter(_KEY_ROWS)
    for one in queue.asked:
        answer = one.step.answer_type
        keys = {label: one.keys.get(label, "") for label in answer.choices}
        if answer.raters_write:
            keys[NOTHING] = "0"
        keys.setdefault(CANT_TELL, CANT_TELL_KEY)
        if queue.criteria:  # a key belongs to one control, so each criterion takes the next that are free
            own = {label: next(rows, "") for label in answer.choices}
            keys = dict.fromkeys(keys, "") | own
        found.append(
            [(name, key, _caption(key, name, one.meanings.get(name, ""))) for name, key in keys.items()]
        )
    return found


def _caption(key: str, label: str, meaning: str) -> str:
    parts = [f"<b>{escape(label)}</b>"] if label else []
    parts += [f'<span class="jk-aside">{escape(meaning)}</span>'] if meaning else []
    return (f"<kbd>{key}</kbd>" if key else "") + "<br>".join(parts)


def _marker(about: str) -> Callable[[str], str]:
    """Make a function that escapes text, and highlights the names and numbers that `about` has too."""
    names = {word for word in _WORD.findall(about) if _PARTICULAR.search(word)}
    names |= {word for code in about.split("`")[1::2] for word in _WORD.findall(code) if len(word) > 3}

    def marked(text: str) -> str:
        if not any(name in text for name in names):
            return escape(text)
        parts = _WORD.split(text)
        return "".join(f"<mark>{part}</mark>" if part in names else escape(part) for part in parts)

    return marked


def _html(text: str, show: Callable[[str], str], whole: Mapping[str, ShownAction]) -> str:
    """Lay out a field. Under each action that is cut, its `whole` can be opened."""
    blocks = []
    for part in laid_out(text):
        blocks.append(_action(part, show))
        if isinstance(part, ShownAction) and part.id in whole:
            inside = _action(whole[part.id], show)
            blocks.append(f'<details class="jk-open"><summary>all of {part.id}</summary>{inside}</details>')
    return "".join(blocks) or f'<div class="jk-text">{show(text)}</div>'


def _action(part: ShownAction | EvidenceNote, show: Callable[[str], str]) -> str:
    if isinstance(part, EvidenceNote):
        return f'<div class="jk-aside">({escape(part.text)})</div>'
    outcome = re.split(r"\W", part.outcome, maxsplit=1)[0]
    lines = [
        f'<span class="jk-{"added" if line[0] == "+" else "removed"}">{show(line)}</span>'
        if part.kind == "edit" and line.startswith(("+", "-"))
        else show(line)
        for line in part.detail.split("\n")
    ]
    body = "\n".join([*lines, show(part.output)]).strip("\n")
    return (
        f'<div class="jk-action jk-text jk-{part.kind} jk-{outcome}">'
        f'<span class="jk-outcome">{escape(part.outcome)}</span>'
        f'<span class="jk-aside">{part.id} {escape(part.tool)}</span> <b>{show(part.target)}</b>'
        f"<div>{body}</div></div>"
    )
