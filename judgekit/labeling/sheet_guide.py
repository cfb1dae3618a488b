"""The page that goes with a sheet: the instructions, and each row as Label Studio would show it."""

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

from judgekit.labeling.queue import Queue
from judgekit.labeling.studio.markup import escape
from judgekit.labeling.studio.screen import Screen
from judgekit.labeling.task import title

_PAGE = """<!doctype html><meta charset="utf-8"><title>{name}</title>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>{style}
body {{ max-width: 1100px; margin: 24px auto; font: 15px/1.45 system-ui, sans-serif; }}
section > h2 {{ margin-top: 40px; padding-top: 12px; border-top: 2px solid #888; font-size: 16px; }}
</style>{body}
"""


def path_of(sheet: Path) -> Path:
    """Name the page of this sheet."""
    return sheet.with_name(f"{sheet.stem}-guide.html")


def hint(queue: Queue, sheet: Path) -> str:
    """Say what a column asks, for the note on its cells."""
    meanings = [f"{label}: {meaning}" for label, meaning in queue.meanings.items()]
    return "\n".join([queue.question, *meanings, f"Instructions and whole texts: {path_of(sheet).name}"])


def page(queue: Queue, columns: Mapping[str, Queue], rows: Mapping[str, dict[str, str]]) -> str:
    """Make the page. `columns` are those to fill in, and `rows` has the fields under each row's id."""
    screen, body = Screen(queue), []
    for name, one in columns.items():
        labels = one.step.answer_type.choices or ["one entry a line, or none"]
        entries = [": ".join(filter(None, [label, one.meanings.get(label)])) for label in labels]
        body.append(f"<p>Column <code>{escape(name)}</code>: <b>{escape(one.question)}</b></p><ul>")
        body += [*(f"<li>{escape(entry)}</li>" for entry in entries), "</ul>"]
    body += ["<p>You may also write <i>can't tell</i> or <i>skip</i>.</p>", screen.instructions]
    body += [
        f"<section><h2>{escape(row)}</h2>{_item(screen, fields)}</section>" for row, fields in rows.items()
    ]
    style = (files("judgekit.labeling.studio") / "style.css").read_text("utf-8")
    return _PAGE.format(name=escape(queue.name), style=style, body="\n".join(body))


def _item(screen: Screen, fields: dict[str, str]) -> str:
    step = screen.queue.step

    def titled(name: str, kind: str = "") -> str:
        return f'<div class="jk-field {kind}"><h4>{escape(title(name))}</h4>{screen.html(name, fields)}</div>'

    shown = [titled(name) for name in fields if name not in (*step.pair, *step.more)]
    shown += [
        '<div class="jk-pair">',
        *(titled(name, "jk-side") for name in step.pair if name in fields),
        "</div>",
    ]
    for name in step.more:
        shown.append(f"<details><summary>{escape(title(name))}</summary>{titled(name)}</details>")
    return f'<div class="jk"><div class="jk-item">{"".join(shown)}</div></div>'
