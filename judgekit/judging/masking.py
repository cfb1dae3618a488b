"""Masking of secrets, wherever text leaves: to a model, a rater, a report or a committed file.

There are two passes. The first, `secret_formats`, is fixed, since labels are tied to the hash of its output.
The second, `passwords`, can gain rules without costing anyone a label or a verdict.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from itertools import islice

from judgekit.judging import passwords, secret_formats
from judgekit.judging.secret_formats import MASK as MASK
from judgekit.judging.secret_formats import Span

VERSION = 1
"""Part of every fingerprint. Hiding one more secret makes no other judge, so a new rule does not raise it."""

_SHORTEST = 10
_MOST_REPEATED = 100
"""The secrets of one text that are also sought where they stand alone, which keeps the work linear."""
_SECRET_COLUMN = re.compile(
    r"(?!(?:has|is|contains|needs)[\W_])(?:.*(?:pass[\W_]?(?:words?|wd|wort|phrase|code)|contraseña|senha|пароль|密码"
    r"|mot.de.passe|(?:api|access|secret|private)[\W_]?keys?|(?:api|access|auth|bearer|refresh|session)[\W_]?tokens?)"
    r"|(?:.*[\W_])?(?:pwd?|secret|credentials?)|(?:db|user|admin|root|smtp)[\W_]?pass)"
    r"(?:[\W_]?(?:\d+|hash|plain|plaintext|text|value|old|new|confirm|confirmation))?"
)
_NO_SECRET = re.compile(r"(?i)|true|false|yes|no|(?:/[\w.-]+){2,}/?")  # a flag, or the folder in `pwd`


def mask(text: str) -> str:
    """Replace each secret with `[secret]`. Paths, test names and commit hashes stay."""
    return _replace(first_pass(text), passwords.find, 8, secret_formats.unlike_a_word)


def first_pass(text: str) -> str:
    """Mask as every release does, to hash what a rater was shown. The result is not fit to show."""
    if len(text) < _SHORTEST:
        return text
    return _replace(text, secret_formats.find, 12, secret_formats.is_secret_anywhere)


def mask_fields(
    fields: Mapping[str, str], names: Iterable[str], masked: Callable[[str], str] = mask
) -> dict[str, str]:
    """Return the named fields, masked by `masked`, which may be `mask` with a cache.

    A cell of a column such as `password` goes whole, and also from the row's other fields.
    """
    secrets = {name: text.strip() for name, text in fields.items() if is_secret_cell(name, text)}
    repeated = sorted((secret for secret in secrets.values() if len(secret) >= 6), key=len, reverse=True)
    shown = {}
    for name in names:
        shown[name] = MASK if name in secrets else masked(fields[name])
        for secret in repeated:
            shown[name] = shown[name].replace(secret, MASK) if secret not in MASK else shown[name]
    return shown


def is_secret_cell(column: str, text: str) -> bool:
    """Tell whether a cell is a secret by the name of its column."""
    return _is_secret_column(column) and not _NO_SECRET.fullmatch(text.strip())


@lru_cache(maxsize=1024)
def _is_secret_column(name: str) -> bool:
    return bool(_SECRET_COLUMN.fullmatch(name.strip().casefold()[-100:]))


def _replace(
    text: str, find: Callable[[bytes], Iterable[Span]], least: int, stands_alone: Callable[[bytes], bool]
) -> str:
    """Mask what `find` finds, and every copy of it that has `least` bytes and `stands_alone`."""
    data = text.encode("utf-8", "replace")
    spans = sorted(find(data))
    if not spans:
        return text
    kept, at = [], 0
    for start, end in spans:
        if start >= at:
            kept.append(data[at:start])
        at = max(at, end)
    masked = MASK.encode().join([*kept, data[at:]])
    found = dict.fromkeys(data[start:end] for start, end in spans if end - start >= least)
    for secret in filter(stands_alone, islice(found, _MOST_REPEATED)):
        masked = masked.replace(secret, MASK.encode())
    return masked.decode("utf-8", "replace")
