"""Finds the secrets in the environment and in settings, and hides them in a text."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise, takewhile
from operator import eq
from typing import Any
from urllib.parse import quote, unquote

from canary.config.document import Document

HIDDEN = "***"
_SHORTEST = 6  # a shorter value would be found in other words, so only its label gives it away
_PIECE = 8  # of a secret that was cut off

# These three are for a name in lower case, with underscores between its words.
_SECRET_NAME = re.compile(
    r"token|secret|passw(or)?d|passphrase|credential|authorization|api_?key|private_key|webhook"
    r"|_(key|pass|pwd|pw)s?$|(^|_)(auth|pat|cookie|dsn|signature|bearer)$"
)
_PUBLIC_NAME = re.compile(
    r"(^|_)(file|path|dir|home|root|sock|helper|command|type|method|mode|provider|name|hostname"
    r"|host|user|(?<!secret_)id|model|version|sha|commit|ref|branch|repository|project|region"
    r"|location|lang|tz|env|env_key|var|vars)$"
)
_VARIABLES = re.compile(r"(^|_)(env|environment|headers)$")

_HARMLESS = re.compile(
    r"(?i:true|false|yes|no|on|off|none|null|auto|default|enabled|disabled|required|optional)"
    r"|[-\d.]{0,7}|\*+|<.*>"
    r"|(\w+ )?(\$\{?[A-Za-z_]\w*\}?|\$[({].*|\{\{.*|\{(env|file):.*)"  # it only refers to a secret
)
_WORD_OR_NUMBER = re.compile(r".{0,7}|[A-Z]?[a-z]{1,15}\W*|[\d\W]+")
_PATH = re.compile(r"(~|\.\.?|[A-Z]:|\$\{?\w+\}?)?[/\\]")
_URL = re.compile(
    r"\b[a-z][a-z0-9+]{1,20}://(?:(?P<login>[^\s/\"'\\]+)@)?[^\s/\"'\\?]*(?P<rest>[^\s\"'\\]*)"
)
_VALUE = (
    r"""(?:\\?"(?P<double>[^"\n]*?)\\?"|'(?P<single>[^'\n]*)'|(?P<bare>[^\s"'\\&;,|)`]{1,4096}))"""
)
_SCHEME = r"(?:(?i:bearer|basic|token) )?"
# Each is a lookahead, so that a label is also seen inside another's value.
_LABELS = [
    re.compile(rf"(?<![\w-])(?={label}{_SCHEME}{_VALUE})")
    for label in (
        r"""(?P<name>[\w-]{2,80})(?:=(?!=)|(?:\\?["'] ?:| =) ?(?=\\?["']))""",
        r"""(?P<name>--[\w-]{2,80})(?: +|["'],\s*)(?!["']?-)""",
        r"(?P<name>[\w-]{2,80})(?P<prose>: | = )",
        r"(?P<name>Bearer)(?P<prose> )",
    )
]
_ISSUED = re.compile(
    r"\b(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_live_|xox[a-z]-|xai-|npm_|hf_|AIza|A[KS]IA)"
    r"(?=[\w-]{0,80}\d)[\w-]{16,}|(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"
)
_LOGIN = re.compile(r"""\bcurl\b[^\n|;]{0,500}? (?:-u|--user)[ =\\"']*[^\s:]+:([^\s"'\\]+)""")
_PASSWORD_FLAG = re.compile(
    r"""\b(?:(?:mysql|mariadb)\w*[^\n|;]{0,500}? -p|(?:sshpass|docker login[^\n|;]{0,500}?) -p ?"""
    r"""|redis-cli[^\n|;]{0,500}? -a )[\\"']*([^\s"'\\]+)"""
)
_PRIVATE_KEY = re.compile(r"PRIVATE KEY-----(?:\s|\\n)*([\w+/=\s\\]+)")

Stretch = tuple[int, int]


class Secrets:
    """Those of the environment and of `documents`, and any that a text itself gives away."""

    def __init__(self, documents: Iterable[Document] = ()) -> None:
        found = [secret for pair in os.environ.items() for secret in _in_variable(*pair)]
        for document in documents:
            # A file that does not parse has only its text.
            found += _given_away(document.text) if document.data is None else _in(document.data)
        lines = {line.strip() for secret in found for line in secret.splitlines()}
        self._known = {form for line in lines if len(line) >= _SHORTEST for form in _forms(line)}

    def hide(self, text: str) -> str:
        stretches = [each for secret in self._known for each in _occurrences(secret, text)]
        parts: list[str] = []
        done = 0
        for start, end in sorted([*stretches, *_evident(text)]):
            if start > done or not parts:
                parts += [text[done:start], HIDDEN]
            done = max(done, end)
        return "".join([*parts, text[done:]])


def _in(value: Any, name: str = "", *, variables: bool = False) -> Iterator[str]:
    if isinstance(value, dict):
        holds_variables = bool(_VARIABLES.search(_words(name)))
        for key, inner in value.items():
            yield from _in(inner, str(key), variables=holds_variables)
    elif isinstance(value, list):
        for before, item in pairwise(["", *value]):
            is_flag = isinstance(before, str) and before.startswith("--") and str(item)[:1] != "-"
            yield from _in(item, before if is_flag else name)
    elif isinstance(value, str):
        if variables or _is_secret_name(name):
            yield from _in_variable(name, value, wary=True)
        else:
            yield from _given_away(value)


def _in_variable(name: str, value: str, *, wary: bool = False) -> Iterator[str]:
    """Settings call for being `wary`: a variable is often put there because it is a secret."""
    yield from _given_away(value)
    if _is_harmless(value) or _PUBLIC_NAME.search(_words(name)):
        return
    if url := _URL.fullmatch(value):
        if _is_secret_name(name) and re.search(r"\d", url["rest"]):
            yield url["rest"][1:]
    elif _is_secret_name(name):
        yield re.sub(f"^{_SCHEME}", "", value)
    elif not (_PATH.match(value) or re.search(r"^-|\s", value)):
        long = len(value) >= (10 if re.search(r"\d", value) else 16)
        if (len(value) >= 10 and _looks_random(value)) or (wary and long):
            yield value


def _given_away(text: str) -> list[str]:
    return [text[start:end] for start, end in _evident(text)]


def _evident(text: str) -> Iterator[Stretch]:
    """What is known for a secret by its form, or by what stands before it."""
    yield from (found.span() for found in _ISSUED.finditer(text))
    for found in (
        each for form in (_LOGIN, _PASSWORD_FLAG, _PRIVATE_KEY) for each in form.finditer(text)
    ):
        if not _is_harmless(found[1]):
            yield found.span(1)
    for found in (each for label in _LABELS for each in label.finditer(text)):
        group = str(found.lastgroup)
        # In a sentence, a plain word follows "token:" more often than a token does.
        wordy = found.groupdict().get("prose") and _WORD_OR_NUMBER.fullmatch(found[group])
        if _is_secret_name(found["name"]) and not (wordy or _is_harmless(found[group])):
            yield found.span(group)
    for url in _URL.finditer(text):
        user, colon, password = (url["login"] or "").partition(":")
        if colon and not _is_harmless(password):
            yield url.end("login") - len(password), url.end("login")
        if _looks_random(user):
            yield url.start("login"), url.start("login") + len(user)
        # A webhook's address is its password. A commit's hash is not.
        for part in re.finditer(r"[\w-]{16,}", url["rest"]):
            if _looks_random(part[0]) and not re.fullmatch(r"[0-9a-f]{40}", part[0]):
                yield url.start("rest") + part.start(), url.start("rest") + part.end()


def _occurrences(secret: str, text: str) -> Iterator[Stretch]:
    """Also its start or its end alone, since long output is cut before it is quoted."""
    if len(secret) <= _PIECE or secret.isalpha():
        if secret in text:
            alone = rf"(?:(?<![A-Za-z])|(?<=\\[nt])){re.escape(secret)}(?![A-Za-z])"
            yield from (found.span() for found in re.finditer(alone, text))
        return
    for offset in (0, len(secret) - _PIECE):
        at, piece = -1, secret[offset : offset + _PIECE]
        while (at := text.find(piece, at + 1)) >= 0:
            start = at - _shared(secret[:offset][::-1], text[max(0, at - offset) : at][::-1])
            end = at + _shared(secret[offset:], text[at : at + len(secret)])
            if end - start >= min(len(secret), 2 * _PIECE) or re.search(r"\d", text[start:end]):
                yield start, end


def _shared(one: str, other: str) -> int:
    """How many characters are the same at the start."""
    return sum(takewhile(bool, map(eq, one, other)))


def _forms(secret: str) -> set[str]:
    """As JSON, a URL and a shell's trace spell it."""
    in_json = {json.dumps(secret, ensure_ascii=plain)[1:-1] for plain in (True, False)}
    in_url = {quote(secret, safe="", errors="replace"), unquote(secret)}
    escaped = {secret.replace("/", "\\/"), secret.replace("'", "'\\''")}
    return {secret, *in_json, *in_url, *escaped}


def _is_secret_name(name: str) -> bool:
    words = _words(name)
    return bool(_SECRET_NAME.search(words)) and not _PUBLIC_NAME.search(words)


def _is_harmless(value: str) -> bool:
    # Base64 can start with a slash too.
    is_path = _PATH.match(value) and (not _looks_random(value) or os.path.exists(value))
    return bool(is_path or _HARMLESS.fullmatch(value))


def _looks_random(value: str) -> bool:
    """Some word of it goes from letters to digits, or from small to capital, again and again."""
    return any(
        len(re.findall(r"[A-Za-z]\d|[a-z](?=[A-Z]{2})", word))
        + len(re.findall(r"\d[A-Za-z]", word))
        >= 4
        for word in re.findall(r"[A-Za-z0-9]{6,}", value)
    )


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", "_", name).lower().strip("_")
