"""Masking's second pass: passwords, which have no format, by the place where they stand.

A rule is tried only where one of its words stands, and every repetition in it is bounded, so the work is
linear.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from judgekit.judging.secret_formats import Span, unlike_a_word

# What a pattern can name, each in terms of later ones. Quotes and line ends may be escaped, as in JSON, and
# a line may start with the mark that evidence gives it.
_PARTS = {
    "<options>": r"(?:<gap>(?:<any string>|\\\\|[^\s\"'`;&|\\]){1,300}+){0,24}?<gap>",
    "<flags>": r"(?:<gap>-[\w=-]{1,40}+){0,8}<gap>",
    "<word>": r"(?:[^\s;&|\\]|\\[^n]){1,200}+<gap>",
    "<printed>": r"(?: -[ne]{1,2}| <q>%s(?:\\{1,2}n)?<q>)? ",
    "<reader>": r"(?:sudo(?: -\w{1,9}){0,4} -[a-zA-Z]{0,4}S|(?:sudo )?(?:kinit|passwd|cryptsetup|su)\b"
    r"|[^\n|;&]{0,200}?--(?:password-stdin|with-token|passphrase-fd))",
    "<gap>": r"(?:[ \t]|\\{1,2}<line>){1,40}+",
    "<line>": r"(?:\r?\n(?:  [>|:] )?|\\n)",
    "<is>": r"<q>?\]?[ \t]{0,8}(?::=|=>|=(?!=)|:(?!:))[ \t]{0,8}",
    "<value>": r"(?:<string>|(?!-)([^\s\"'`\\,;&<>()\[\]{}|]{1,200}+)(?![(\[]))",
    "<argument>": r"(?:<string>|(?!-)<bare>)",
    "<string>": r"""(?:'([^\n']{1,200}+)'|"([^\n"\\]{1,200}+)"|\\"([^\n"\\]{1,200}+)\\")""",
    "<any string>": r"""(?:'[^\n']{0,300}+'|"[^\n"]{0,300}+"|\\"[^\n"]{0,300}+")""",
    "<bare>": r"([^\s\"'`\\;&|<>()]{1,200}+)",
    "<q>": r"""(?:\\?["'])""",
}
_PLACEHOLDER = re.compile(
    rb"(?i)\$[a-z_{(].*|\$\d|[<{%].*[>}%s]|\[.*|[$*.x#?_ -]+|\xe2\x80\xa6|.*\$\{.*|:\w+"
    rb"|(?:(?:your|my|the|new)[ _-]?)?pass(?:word|wd)?|none|null|true|false|required|optional|string"
)


def _no_word(value: bytes) -> bool:
    """Tell whether a value is a password, where a word or a name in code could stand as well."""
    return len(value) >= 6 and b" " not in value and unlike_a_word(value.rstrip(b"!"))


def _no_label(value: bytes) -> bool:
    """Tell whether a quoted value is no sentence about a password, no variable's name and no path."""
    label = rb"(?i:pass(?:word|wd|wort|phrase))|^[.~]{0,2}/|^[\s,)+]|\s$|^[A-Z]+(?:_[A-Z]+)+$|(?:\S+ ){6}"
    return _no_word(value) or not re.search(label, value)


class _Rule(NamedTuple):
    words: str
    """What the pattern follows, in any case. `*` before a word lets it end a longer name."""
    pattern: str
    """Its last group is the password."""
    is_password: Callable[[bytes], bool] = bool
    before: str = ""
    """What must stand just before the word."""


_MONGO = "mongo mongosh mongodump mongorestore mongoexport mongoimport mongostat mongotop"
_LDAP = "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd"
_STRONG = "*password *passwd *passwort *passphrase *passcode"
_WEAK = "pw psk *pwd dbpass contraseña senha wachtwoord *пароль *Пароль *密码 *パスワード"
_OPTION = r"(?<![\w-])--?[\w-]{0,20}"
_BATCH_MODE = r"(?=(?: -\w{1,9}){0,3} -\w{0,5}b)"

# A short option means a password only to its own program, and its case counts.
_COMMANDS = [
    _Rule(f"{_MONGO} cqlsh cypher-shell useradd usermod rdesktop", "<options>-p[ =]?<argument>"),
    _Rule(
        "sqlcmd bcp osql isql tsql ipmitool zip unzip mosquitto_pub mosquitto_sub", "<options>-P ?<argument>"
    ),
    _Rule("7z 7za 7zz rar unrar", "<options>-h?p<argument>"),
    _Rule("login", r"<options>-p[ =](?!\d{1,5}\b)<argument>", before=r"\w "),
    _Rule("login", " <argument>", _no_word, before="vault "),
    _Rule(_LDAP, "<options>-w ?<argument>"),
    _Rule("plink pscp psftp putty", "<options>-pw <argument>"),
    _Rule("ssh-keygen", "<options>-N <argument>"),
    _Rule("ssh-keygen", "<options>-P <argument>"),
    _Rule("openssl", "<options>-k <argument>"),
    _Rule("pass", ":<argument>", before=r"-pass(?:in|out|word)? <q>?"),
    _Rule("valkey-cli keydb-cli", "<options>-a <argument>"),
    _Rule("redis-cli", r"<options>(?i:auth) (?:\w{1,64} (?=[\w\"']))?<argument>"),
    _Rule("unlock-keychain create-keychain", "<options>-p <argument>"),
    _Rule("add-generic-password add-internet-password", "<options>-w <argument>"),
    _Rule("htpasswd", rf"{_BATCH_MODE}(?= -\w{{0,5}}n)<flags>(?:\d+ )?<word><argument>"),
    _Rule("htpasswd", rf"{_BATCH_MODE}(?! -\w{{0,5}}n)<flags>(?:\d+ )?<word><word><argument>"),
    _Rule("rabbitmqctl", " (?:add_user|change_password|authenticate_user) <word><argument>"),
    _Rule("mysqladmin", "<options>password <argument>"),
    _Rule("wpa_passphrase", " <word><argument>", _no_word),
    _Rule("net", " user <word><argument>", _no_word),
    _Rule("net", " use<options>/user:<word>(?!/)<argument>"),
    _Rule("xfreerdp cmdkey", "<options>/p(?:ass)?:<argument>"),
    _Rule("smbclient rpcclient", r"<options>(?:-U ?|--user=)<q>?[^\s%]{1,64}%<bare>"),
    _Rule("lftp", r"<options>-u <q>?[^\s,]{1,64},<bare>"),
    _Rule("http https xh", r"<options>(?:-a|--auth)[ =]<q>?[^\s:]{1,64}:<bare>"),
    _Rule(
        "sqlplus expdp impdp rman sqlldr",
        r"(?: target)?<flags><q>?(?:userid=)?\w{1,64}/(?:<string>|([^\s@\"'\\/]{1,200}+))",
    ),
    _Rule("convertto-securestring", "(?i: -(?:string|asplaintext|force)){0,3} <string>"),
    _Rule(f"{_STRONG} pass pwd", "(?:=<argument>| <string>)", before=_OPTION),
    _Rule(f"{_STRONG} pass pwd", " <argument>", _no_word, before=_OPTION),
    _Rule("*storepass *keypass", " <argument>", before=_OPTION),
    _Rule("echo printf", r"<printed><argument> ?\| ?<reader>"),
    _Rule("echo printf", r"<printed><q>?[\w.$-]{1,64}:([^\s\"'|\\]{1,200}+)<q>? ?\| ?(?:sudo )?chpasswd"),
    _Rule("chpasswd", r" ?<<< ?<q>?[\w.$-]{1,64}:<bare>"),
    _Rule("sudo", r" -S[^\n|;&<]{0,200}+<<< ?<argument>"),
    _Rule("password-stdin kinit", r"[^\n|;&<]{0,200}+<<< ?<argument>"),
    _Rule(
        f"{_STRONG} pass secret token authtoken access_key api_key apikey",
        " <argument>",
        before=r"(?:(?:config|configure|secrets?) set|setx|setenv|ENV) \S{0,60}",
    ),
]
_FILES = [
    _Rule(
        "login",
        r" \S{1,100}?(?:<line>|[ \t]){1,12}password <bare>(?=$|[\r\n\"']|\\n| machine | account )",
        before=r"(?:machine \S{1,100}?|default)(?:<line>|[ \t]){1,12}",
    ),
    _Rule("requirepass masterauth", " <argument>", _no_word),
    _Rule(
        "identified",
        r"(?i: (?:with \w{1,40} )?by (?:password )?)<string>",
        before=r"(?i:create|alter|grant) .*",
    ),
    _Rule("identified", "(?i: by )<argument>", _no_word, before=r"(?i:create|alter|grant) .*"),
    _Rule(
        "password",
        r"(?: ?= ?| ?\(| )[NE]?<string>",
        before=r"(?i:(?:create|alter) (?:user|role|login)|set) .*",
    ),
    _Rule("password", r"(?i: for) \S{1,100} ?= ?<string>", before="(?i:set) "),
    _Rule("jdbc", r":oracle:\w{1,9}:\w{1,64}/([^\s@]{1,200}+)@"),
    _Rule(
        _STRONG,
        r"(?: [^<>\n]{0,100})?>(?:<!\[CDATA\[)?([^<>\s\]]{1,200}+)(?:\]\]>)?</",
        before=r"<[\w:.-]{0,40}",
    ),
    _Rule(_STRONG, r"<q>?,?(?: value=|<line>[ \t]{0,40}value: | ?<q>value<q>: ?)<argument>", _no_label),
    _Rule(_STRONG, r":-([^\s}]{1,200}+)\}", _no_word),
    _Rule("credentials creds", r"(?: are)?:? \*{0,2}[\w.@-]{1,64} ?[/:] ?<bare>", _no_word),
]
_CODE = [
    _Rule("auth", r" ?= ?[(\[][^\n,()]{1,100}, ?<string>"),
    _Rule(
        "login authenticate signin sign_in *auth *credential *credentials",
        r"\((?:<any string>|[\w.]{1,40}), ?<string>\)",
    ),
    _Rule("getconnection mysqli mysqli_connect pdo", r"\((?:[^\n,]{1,300}+, ?){2}<string>"),
    _Rule(_STRONG, r"\d?(?:: ?&?(?i:str|string)| string)?<is>[bru@]?<string>", _no_label),
    _Rule(_STRONG, r"\(<string>[,)]", _no_word),
    _Rule(
        _STRONG,
        r"(?:<q>\)\.(?:fill|type|send_?[kK]eys)\(|<q>, ?|<q>?\)? (?:or|\|\||\?\?) )<string>",
        _no_word,
    ),
    _Rule(f"{_STRONG} {_WEAK}", r"\d?\*{0,2}(?:<is>|：| \| )\*{0,2} ?`?<value>", _no_word),
    _Rule("passe", "<is><value>", _no_word, before="(?i:mot de )"),
    # Test runners write "PASS: TestName".
    _Rule("pass", "(?:<is>(?=<q>)|=)<value>", _no_word),
    _Rule(
        "pass", "<is><value>", _no_word, before=r"(?i:user(?:name)?|login): \S{1,64}(?:<line>|[ ,/]){1,12}"
    ),
    _Rule("pwd password", r"=(?![/~])([^\s;\"'\\]{1,200}+)", before=r"=[^\n;=]{1,80}; ?"),
]
# These have no word: a line of .pgpass, and Go's address of a MySQL server.
_PGPASS = (
    r":(?:[1-9]\d{3,4}|\*):(?:[A-Za-z_][\w-]{0,62}|\*):(?:[A-Za-z_][\w.@-]{0,62}|\*):([^\s\"'`\\:]{1,200}+)"
)
_PGPASS += r"(?=$|[\r\n\"'`]|\\n| >)"
_GO_ADDRESS = r"\b\w{1,64}+:([^\s\"']{1,200}?)@tcp\("
_BEHIND = 120
"""The bytes before a word in which `before` is sought."""
_AS_WORDS = bytes(byte if bytes([byte]).isalnum() or byte > 127 else 32 for byte in range(256))


def find(data: bytes) -> Iterator[Span]:
    """Yield the place of each password."""
    for match, is_password in _candidates(data):
        start, end = match.span(match.lastindex or 0)
        if not _PLACEHOLDER.fullmatch(data[start:end]) and is_password(data[start:end]):
            yield start, end


def _candidates(data: bytes) -> Iterator[tuple[re.Match[bytes], Callable[[bytes], bool]]]:
    lowered = data.lower().replace(b"\\n", b"  ")
    for word, ends_a_name, rules in _present(lowered):
        for found in re.finditer(word, lowered):
            start, end = found.span()
            if not ends_a_name and lowered[start - 1 : start].isalnum():
                continue
            for rule in rules:
                match = _compiled(rule.pattern).match(data, end)
                behind = max(0, start - _BEHIND), start
                if match and (not rule.before or _compiled(rf"(?:{rule.before})\Z").search(data, *behind)):
                    yield match, rule.is_password
    yield from ((match, bool) for match in _compiled(_PGPASS).finditer(data))
    if b"@tcp(" in data:
        yield from ((match, bool) for match in _compiled(_GO_ADDRESS).finditer(data))


def _present(lowered: bytes) -> Iterator[tuple[bytes, bool, list[_Rule]]]:
    """Yield the rules' words that a text may have. One split is quicker than a search for each."""
    endings, by_first_part = _index()
    yield from ((word, True, rules) for word, rules in endings.items() if word in lowered)
    for part in by_first_part.keys() & lowered.translate(_AS_WORDS).split():
        yield from ((word, False, rules) for word, rules in by_first_part[part].items())


_ByWord = dict[bytes, list[_Rule]]


@cache
def _index() -> tuple[_ByWord, dict[bytes, _ByWord]]:
    """Sort the rules by their words: those that may end a name, and the others by their first part."""
    endings: _ByWord = {}
    whole: dict[bytes, _ByWord] = {}
    for rule in (*_COMMANDS, *_FILES, *_CODE):
        for word in rule.words.encode().split():
            first_part = word.translate(_AS_WORDS).split()[0]
            home = endings if word.startswith(b"*") else whole.setdefault(first_part, {})
            home.setdefault(word.lstrip(b"*"), []).append(rule)
    return endings, whole


@cache
def _compiled(pattern: str) -> re.Pattern[bytes]:
    for name, part in _PARTS.items():
        pattern = pattern.replace(name, part)
    return re.compile(pattern.encode())
