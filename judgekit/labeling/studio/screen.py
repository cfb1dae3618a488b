"""A step's labelling screen in Label Studio: its config, its instructions, and each task's data."""

import re
from functools import cached_property
from importlib.resources import files
from itertools import zip_longest
from typing import NamedTuple

from judgekit.labeling.log import CANT_TELL, NOTHING
from judgekit.labeling.queue import CANT_TELL_KEY, FLAG_KEYS, GIVEN, Queue
from judgekit.labeling.studio import markup
from judgekit.labeling.task import cuts_keep_marks, excerpt_field, opened, title

# The names of our controls and keys, and the columns that Label Studio's flat exports write over.
RESERVED = {"item_id", "judgekit", "label", "entries", "flags", "note", "id", "annotator", "annotation_id"}
RESERVED |= {"created_at", "updated_at", "lead_time"}
_KEY_ROWS = ("1234567890", "qwertyuiop", "asdfghjkl", "zxcvbnm")


def literal(text: str) -> str:
    """Keep Label Studio from replacing `$name` by a task's data, which only an unseen character does."""
    return re.sub(r"[\x00-\x1f]", " ", text).replace("$", "$\N{WORD JOINER}")


class Screen:
    """What a queue's raters or adjudicators see."""

    def __init__(self, queue: Queue) -> None:
        self.queue = queue
        step = queue.step
        taken = RESERVED | {one.control for one in queue.asked}

        def new_key(name: str) -> str:
            key = re.sub(r"\W", "_", name, flags=re.ASCII)
            while key in taken or not key[:1].isalpha():
                key = f"field_{key}"
            taken.add(key)
            return key

        names = (*queue.fields, *step.more, *([GIVEN] if queue.adjudicate else []))
        self.keys = {name: new_key(name) for name in names}
        """Each field's name in the config and in a task's data."""
        long = {excerpt_field(step), *step.more} - {*queue.fields[:1]}
        self.rendered = {
            name: key if name in long else new_key(f"{key}_html")
            for name, key in self.keys.items()
            if name != GIVEN
        }
        """The key of each field's HTML. All but the long ones also go as typed, for the server's exports."""

    @cached_property
    def config(self) -> str:
        """The labelling config, in Label Studio's XML."""
        from jinja2 import Environment

        queue, step = self.queue, self.queue.step
        flags = zip_longest(step.flags, FLAG_KEYS[: len(step.flags)], fillvalue="")
        environment = Environment(autoescape=True, trim_blocks=True, keep_trailing_newline=True)
        environment.filters |= {"literal": literal, "title": title}
        folder = files("judgekit.labeling.studio")
        template, style = ((folder / name).read_text("utf-8") for name in ("screen.xml", "style.css"))
        return environment.from_string(template).render(
            step=step,
            queue=queue,
            keys=self.keys,
            anchor=next(iter(self.keys.values()), ""),
            rendered=self.rendered,
            excerpt=excerpt_field(step) if excerpt_field(step) in {*queue.fields[1:]} - {*step.pair} else "",
            style=style,
            given=GIVEN,
            questions=_questions(queue),
            legend=_legend(queue),
            flags=[(flag, key, _caption(key, "", step.flags[flag])) for flag, key in flags],
        )

    @cached_property
    def instructions(self) -> str:
        """The codebook in HTML, with no images and none of its own markup."""
        from markdown_it import MarkdownIt

        body = MarkdownIt("js-default").disable("image").render(self.queue.instructions)
        return f'<div class="jk-codebook">{body}</div>'

    def html(self, name: str, fields: dict[str, str]) -> str:
        """Lay out one of a task's fields. In the evidence, what the first field names is highlighted."""
        step, first = self.queue.step, self.queue.fields[0]
        is_excerpt = name == excerpt_field(step) != first
        show = markup.marker(fields[first] if is_excerpt else "")
        whole = opened(step, fields) if is_excerpt else {}
        return markup.field(fields[name], show, whole, cuts_keep_marks(step))

    def data(self, fields: dict[str, str]) -> dict[str, str]:
        """Turn a task's fields into the data that the config refers to."""
        data = {key: fields[name] for name, key in self.keys.items()}
        data |= {key: self.html(name, fields) for name, key in self.rendered.items()}
        # PostgreSQL, behind a team's server, cannot store a NUL.
        return {key: text.replace("\0", "␀") for key, text in data.items()}


class _Question(NamedTuple):
    """A group of choices."""

    asked: Queue
    options: list[tuple[str, str, str]]
    """Each label with its key and its caption."""
    in_a_row: bool


def _legend(queue: Queue) -> dict[str, str]:
    """Return the meanings that several criteria share, if they are too long to stand under each."""
    long = [one.meanings for one in queue.criteria if not _fit_a_row(one.meanings)]
    is_shared = len(long) > 1 and all(each == long[0] for each in long)
    # Another criterion's labels must not seem to be explained by it.
    others = [one for one in queue.criteria if one.meanings not in long]
    if not is_shared or any(long[0].keys() & {*one.step.labels} for one in others):
        return {}
    return long[0]


def _fit_a_row(meanings: dict[str, str]) -> bool:
    return sum(map(len, meanings.values())) < 50


def _questions(queue: Queue) -> list[_Question]:
    found, legend = [], _legend(queue)
    for one, own in zip(queue.asked, _criteria_keys(queue) or [queue.keys], strict=True):
        answer, meanings = one.step.answer_type, {} if one.meanings == legend else one.meanings
        keys = {label: own.get(label, "") for label in answer.choices}
        if answer.raters_write:
            keys[NOTHING] = "0"
        keys.setdefault(CANT_TELL, "" if queue.criteria else CANT_TELL_KEY)
        options = []
        for label, key in keys.items():
            name = "" if label == key and not queue.criteria else label
            options.append((label, key, _caption(key, name, meanings.get(label, ""))))
        found.append(_Question(one, options, bool(queue.criteria) and _fit_a_row(meanings)))
    return found


def _criteria_keys(queue: Queue) -> list[dict[str, str]]:
    """Give each criterion neighbouring keys of its own. A grade never gets a digit that is not its own."""
    flags = FLAG_KEYS[: len(queue.step.flags)]
    rows = [[key for key in row if key not in flags] for row in _KEY_ROWS]
    found = []
    for one in queue.criteria:
        labels = one.step.answer_type.choices
        usable = rows[1:] if any(label.isdigit() for label in labels) else rows
        row = next((row for row in usable if len(row) >= len(labels)), [])
        keys = dict(zip(labels, row, strict=False))
        if set(labels) <= set(rows[0]):
            keys = {label: label for label in labels}
        rows = [[key for key in row if key not in keys.values()] for row in rows]
        found.append(keys)
    return found


def _caption(key: str, label: str, meaning: str) -> str:
    parts = [f"<kbd>{key}</kbd>"] if key else []
    parts += [f"<b>{markup.escape(label)}</b>"] if label else []
    parts += [f'<span class="jk-meaning">{markup.escape(meaning)}</span>'] if meaning else []
    return "".join(parts)
