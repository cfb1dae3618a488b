"""Masking's first pass: keys and tokens by their format, and the commonest places of a password.

Kingfisher's rules know some hundreds of providers' formats; it is only ever asked to scan, which is offline.
The rules here add what has no format: a value that its name or place gives away, and a key cut short.

Labels are tied to the hash of a text after this pass, so what it finds must not change. New rules go in
`passwords.py`.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

MASK = "[secret]"

Span = tuple[int, int]

_ASSIGNED = rb"""(?:\\?["'`])?[ \t]{0,8}(?::=|=>|=(?!=)|:(?!:))[ \t]{0,8}"""
_VALUE = rb"""(?:\\?["'`]([^\s"'`\\]{6,})\\?["'`]|([^\s"'`\\,;&<>()\[\]{}]{6,}))"""
_TOKEN = rb"()([\w.~+/=-]{16,})"
# Each pattern starts with a literal and runs on lowered text, which lets `re` skip ahead at memory speed.
_NAMED = [
    re.compile(pattern)
    for pattern in (
        rb"pass(?:word|wd|phrase|(?<=_pass))" + _ASSIGNED + _VALUE,
        rb"pwd(?<=[_;]pwd)" + _ASSIGNED + _VALUE,
        rb"--(?:password|token|secret|api-key) +" + _VALUE,
        rb"secret" + _ASSIGNED + _VALUE,
        rb"token" + _ASSIGNED + _VALUE,
        rb"key(?:(?<=api[_ -]key)|(?<=apikey)|(?<=secret.key)|(?<=secretkey)|(?<=access.key)|(?<=accesskey)"
        rb"|(?<=private.key)|(?<=accountkey)|(?<=auth.key)|(?<=signing.key)|(?<=encryption.key)"
        rb"|(?<=master.key)|(?<=license.key)|(?<=app.key)|_base)" + _ASSIGNED + _VALUE,
        rb"bearer +" + _TOKEN,
        rb"authorization" + _ASSIGNED + rb"""["']?(?:basic|token) +""" + _TOKEN,
    )
]
_ADDRESS = re.compile(rb"://[^\s:/@\"']{0,64}:([^\s/\"'$<{*][^\s/\"']{2,200})@[\w\[]")
_GAP = rb"(?:[ \t]|\\\r?\n){1,40}+"
# The other words of the same command. Their number and length are bounded, which keeps the search linear.
_OTHERS = rb"""(?:%s(?:"[^"\n]{0,300}+"|'[^'\n]{0,300}+'|\\"|[^\s"'`;&|\\]){1,300}+){0,24}?%s""" % (
    _GAP,
    _GAP,
)
_ARGUMENT = rb"""(?:\\?["']([^\n"'\\]{1,200}+)\\?["']|([^\s"'`\\;&|<>()-][^\s"'`\\;&|<>()]*+))"""
_USER = rb"(?:-[A-Za-z]{0,6}u|--user|--proxy-user)[ =]{0,8}"
# A short option means a password only to its own program, and its case counts: mysql's -P is a port.
_OPTIONS = [
    re.compile(pattern)
    for pattern in (
        *(
            rb"%s(?:(?<![\w/.-]%s)|(?<=bin/%s))-?[a-z]{0,8}" % (name, name, name)
            + _OTHERS
            + rb"-p(?!\d+:\d|(?:rint[0f]?|rune|ath|erm)\b)"
            + _ARGUMENT
            for name in (b"mysql", b"mariadb")
        ),
        rb"sshpass(?: +-v)? +-p *" + _ARGUMENT,
        rb"login(?:(?<=docker login)|(?<=podman login)|(?<=registry login))"
        + _OTHERS
        + rb"-p[ =]*"
        + _ARGUMENT,
        rb"redis-cli" + _OTHERS + rb"(?:-a|--pass) +" + _ARGUMENT,
        rb"curl" + _OTHERS + _USER + rb"""(?:\\?["'][^\s:"']{0,64}:([^\n"'\\]{1,200}+)|[^\s:"']{0,64}:"""
        rb"""(?:\\?["'])?([^\s"'`\\;&|<>()]++))""",
    )
]
_PLACEHOLDER = re.compile(rb"\$[A-Za-z_{(].*|[<{%].*[>}%s]|\[.*|[$*.]+|\xe2\x80\xa6")
_COOKIE = rb"""([\w.%-]{1,64}+)=(?:\\?"(?=[\w%+/=.:|-]{8}))?+([^\s;,"'`\\]*+)"""
_COOKIES = re.compile(
    rb"""cookie(?:\\?["'])?:[ \t]{0,8}\[?(?:\\?["'`])?((?:%s(?:\\?"(?=;))?(?:; ?)?)++)""" % _COOKIE
)
_SAID = re.compile(
    rb"pass(?:word|phrase)(?: (?:for|of)(?: [^\s]{1,40}+){1,3}?(?= (?:is|was|to) ))?"
    rb"(?: (?:is|was|to|now|set|reset|changed)){0,3}:? \*{0,2}"
    rb"""(?:\\?["'`]([^\s"'`\\]{6,200}+)\\?["'`]|([^\s"'`\\,;<>()\[\]{}]{6,200}+)(?![(\[]))"""
)
_NAME = re.compile(rb"[A-Z]{0,5}[a-z]*+(?:[A-Z][a-z]{2,}+|To|Is|In|Of|By|Or|On|Id)*+[A-Z]{0,4}|[A-Z]+")
_TERM = re.compile(rb"(?i)(?:sha|base|argon|pbkdf|oauth|aes|utf|u?int|float|python)\d+[a-z]{0,2}")
_PREFIXED = [
    re.compile(rb"%s(?<![A-Za-z0-9_/.-]%s)%s" % (start, start, rest))
    for start, rest in (
        (rb"sk", rb"(?:-|_live_|_test_)[\w-]{20,}"),
        (rb"gh", rb"[pousr]_\w{16,}"),
        (rb"github_pat_", rb"\w{16,}"),
        (rb"glpat-", rb"[\w-]{16,}"),
        (rb"xox", rb"[abeprs]-[\w-]{16,}"),
        (rb"A", rb"(?:[KS]IA[A-Z0-9]{16}\b|Iza[\w-]{30,})"),
        (rb"hf_", rb"[A-Za-z0-9]{30,}"),
        (rb"npm_", rb"[A-Za-z0-9]{30,}"),
        (rb"pypi-", rb"Ag[\w-]{30,}"),
        (rb"eyJ", rb"[\w-]{8,}\.eyJ[\w.-]{8,}"),
    )
]
# At their full length these are no part of a name, so they count inside a path too.
_WHOLE = [
    re.compile(pattern)
    for pattern in (rb"gh[pousr]_[A-Za-z0-9]{36,}", rb"github_pat_[A-Za-z0-9]{22}_[A-Za-z0-9]{59}")
]
_KEY_EDGE = re.compile(rb"-----(BEGIN|END) [A-Z ]{0,20}PRIVATE KEY")
_KEY_LINE = re.compile(rb"[A-Za-z0-9+/]{20,}=*")
_KEY_BYTES = 4000
_AS_RUNS = bytes(b" x"[bool(_KEY_LINE.fullmatch(bytes([byte]) * 20))] for byte in range(256))
_LONG_RUN = re.compile(rb"x" * 64 + rb"x*")
# A name in code, a path, a number or a reference to a variable: evidence, whatever it is assigned to.
_INNOCENT = re.compile(rb"[A-Za-z_.:!?*&|-]+\d{0,2}|[\d._-]+|(?:[$%<{*\[]|[.~]{0,2}/[a-z.]+/|https?:).*")
_WORDS = re.compile(rb"(?:[A-Z]?[a-z]+\d{0,2}[_./-])+[a-z]+\d{0,2}")


def find(data: bytes) -> Iterator[Span]:
    """Yield the place of each secret."""
    for finder in (_known, _named, _options, _cookies, _said, _private_keys, _key_lines):
        yield from finder(data)


def is_secret_anywhere(secret: bytes) -> bool:
    """Tell whether a secret that its name gave away once is one where it stands alone, too."""
    return not _INNOCENT.fullmatch(secret)


@cache
def _scanner() -> "Scanner":
    from kingfisher_sdk import Scanner

    return Scanner()


def _known(data: bytes) -> Iterator[Span]:
    # With NULs in it, the scanner would take the text for UTF-16 and give offsets into another string.
    for finding in _scanner().scan(data.replace(b"\0", b" ")):
        start, end = finding.location["start_offset"], finding.location["end_offset"]
        found = data[start:end]
        spans_actions = b"\n[a" in found
        if finding.visible and not spans_actions and not _WORDS.fullmatch(found):
            yield start, end
    for pattern in (*_PREFIXED, *_WHOLE):
        yield from (match.span() for match in pattern.finditer(data) if not _WORDS.fullmatch(match[0]))
    yield from (match.span(1) for match in _ADDRESS.finditer(data) if match[1] != MASK.encode())


def _named(data: bytes) -> Iterator[Span]:
    lowered = data.lower()
    for pattern in _NAMED:
        for match in pattern.finditer(lowered):
            start, end = match.span(1 if match[1] else 2)
            value, name = data[start:end], data[match.start() : start]
            if data[end : end + 1] in (b"(", b"["):
                continue
            option = name.startswith(b"--") or (name.isupper() and name.endswith(b"="))
            # People choose passwords that look like words, so a value set as a literal is not taken for code.
            if match[0].startswith((b"pass", b"--pass")):
                literal = bool(match[1]) or option or (value.isalnum() and not value.isalpha())
            else:
                literal = option and len(value) >= 12 and b"://" not in value
            if (literal and value[:1].isalnum()) or (len(value) >= 8 and not _innocent(value)):
                yield start, end


def _options(data: bytes) -> Iterator[Span]:
    for match in (match for pattern in _OPTIONS for match in pattern.finditer(data)):
        if not _PLACEHOLDER.fullmatch(match[1] or match[2]):
            yield match.span(1 if match[1] else 2)


def _cookies(data: bytes) -> Iterator[Span]:
    for header in _COOKIES.finditer(data.lower()):
        for pair in re.compile(_COOKIE).finditer(header.string, *header.span(1)):
            attribute = pair[1] in (b"path", b"domain", b"expires", b"max-age")
            if len(pair[2]) >= 8 and not attribute and not _PLACEHOLDER.fullmatch(pair[2]):
                yield pair.span(2)


def _said(data: bytes) -> Iterator[Span]:
    """Find a password in a sentence, where only its look tells it from the next word."""
    for match in _SAID.finditer(data.lower()):
        start, end = match.span(1 if match[1] else 2)
        value = data[start:end] if match[1] else data[start:end].rstrip(b".:?*")
        if len(value) >= 6 and unlike_a_word(value.rstrip(b"!")):
            yield start, start + len(value)


def unlike_a_word(value: bytes) -> bool:
    """Tell whether a value looks like no word, name in code, path or commit hash."""
    if not value.isascii() or not value[:1].isalnum() or re.search(rb"[/=]|::|\.[a-z]{1,4}(?::\d+)*$", value):
        return False
    if value.isalnum():
        commit = re.fullmatch(rb"[0-9a-f]{7,12}|[0-9a-f]{40}", value)
        return not (commit or _NAME.fullmatch(value) or _TERM.fullmatch(value))
    parts = (part for part in re.split(rb"[_.:|-]", value) if not re.fullmatch(rb"[0-9a-f]*", part))
    return any(not (_NAME.fullmatch(part.strip(b"0123456789")) or _TERM.fullmatch(part)) for part in parts)


def _innocent(value: bytes) -> bool:
    random_letters = (
        len(value) >= 20 and value.isalpha() and len(re.findall(rb"[a-z][A-Z]|[A-Z]{2}", value)) > 5
    )
    return not random_letters and bool(_INNOCENT.fullmatch(value) or _WORDS.fullmatch(value))


def _private_keys(data: bytes) -> Iterator[Span]:
    """Find the lines of a key, also where the log has lost its first or its last."""
    done = 0
    edges = list(_KEY_EDGE.finditer(data))
    for edge, following in zip(edges, [*(edge.start() for edge in edges[1:]), len(data)], strict=False):
        if edge[1] == b"BEGIN":
            start, end = edge.end(), min(following, edge.end() + _KEY_BYTES)
        else:
            start, end = max(done, edge.start() - _KEY_BYTES), edge.start()
        done = end
        for line in _KEY_LINE.finditer(data, start, end):
            if re.search(rb"[A-Z][0-9+]|[0-9+][A-Z]|=", line[0]):
                yield line.span()


def _key_lines(data: bytes) -> Iterator[Span]:
    """Find a line of a key with both edges lost: random Base64, as wide as PEM or OpenSSH writes it."""
    for run in _LONG_RUN.finditer(data.translate(_AS_RUNS)):
        line = data[run.start() : run.end()]
        # Hashes have no capital past F, and names and paths are mostly words in small letters.
        in_words = sum(map(len, re.findall(rb"[a-z]{3,}", line)))
        if len(line) in (64, 70) and len(re.findall(rb"[G-Z]", line)) >= 6 and in_words < len(line) / 2:
            yield run.span()
