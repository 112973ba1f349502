"""Notes what a Python hook tests and looks for. canary/watching/reading.py reads the notes."""

from __future__ import annotations

import builtins
import json
import operator
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Place = tuple[str, int]

_TEXT_TESTS = {"startswith": "starts", "endswith": "ends", "find": "contains", "count": "contains"}
_PATTERNS = ("search", "match", "fullmatch", "findall", "finditer", "sub", "subn")
_LOOKS = dict.fromkeys(("exists", "isfile", "is_file", "stat", "getmtime", "getsize"), "")
_LOOKS.update(dict.fromkeys(("open", "read_text", "read_bytes"), "read"))
_LOOKS.update(dict.fromkeys(("isdir", "is_dir"), "folder"))
_LISTINGS = {"listdir": "*", "iterdir": "*", "scandir": "*", "walk": "**/*"}
_GLOBS = ("glob", "iglob", "rglob", "fnmatch", "fnmatchcase")
_STARTS = ("run", "call", "check_call", "check_output", "Popen", "system", "popen", "getoutput")
CALLS = {*_TEXT_TESTS, *_PATTERNS, *_LOOKS, *_LISTINGS, *_GLOBS, *_STARTS, "get", "getenv", "which"}
_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "Eq": operator.eq, "NotEq": operator.ne, "Is": operator.is_, "IsNot": operator.is_not,
    "Lt": operator.lt, "LtE": operator.le, "Gt": operator.gt, "GtE": operator.ge,
    "In": lambda one, other: one in other, "NotIn": lambda one, other: one not in other,
}  # fmt: skip
_FLAGS = {"i": 2, "m": 8, "s": 16, "x": 64}
_LONGEST, _MOST_MEMBERS, _MOST_AT_A_PLACE = 4000, 200, 1000
_MARK = "canary_value"  # a key that every document has which canary makes up

_notes = os.open(os.path.dirname(__file__) + "/notes", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
_written: set[object] = set()
_times: dict[Place, int] = {}
_made_up: dict[int, tuple[object, list[str]]] = {}  # by id: a table in such a document, and where


def load(path: str, source: bytes) -> str:
    """Gives the name by which the notes know this code."""
    vars(builtins)["__canary__"] = sys.modules[__name__]
    if not path.startswith("<"):
        _write("code", os.path.abspath(path), None, "python", os.getpid())
        return os.path.abspath(path)
    import zlib

    name = f"<{zlib.crc32(source)}>"
    _write("code", name, source.decode(errors="replace"), "python", os.getpid())
    return name


def reach(place: Place, column: int) -> None:
    if (place, column) not in _written:
        _written.add((place, column))
        _write("reached", *place, column)


def compare(place: Place, how: str, one: Any, other: Any) -> Any:
    result = _COMPARISONS[how](one, other)
    if type(result) is bool:
        _quietly(place, _compared, how, one, other, result != ("Not" in how))
    return result


def choosing(place: Place, subject: Any, values: tuple[object, ...]) -> Any:
    for value in values:
        _quietly(place, _compared, "Eq", subject, value, subject is value or subject == value)
    return subject


def calling(place: Place, name: str, function: Any) -> Any:
    def call(*arguments: Any, **options: Any) -> Any:
        result = None
        try:
            return (result := function(*arguments, **options))
        finally:
            _quietly(place, _called, name, function, arguments, options, result)

    return call


def caught(place: Place, is_broad: bool) -> None:
    if isinstance(error := sys.exc_info()[1], Exception):
        _quietly(place, _failed, error, "broadly" if is_broad else "narrowly")


def uncaught(error: Exception) -> None:
    _quietly(("", 0), _failed, error, "")


def _quietly(place: Place, noting: Callable[..., None], *facts: Any) -> None:
    """A note must never change what the hook does, nor slow a long loop for ever."""
    _times[place] = _times.get(place, 0) + 1
    if _times[place] <= _MOST_AT_A_PLACE:
        try:
            noting(place, *facts)
        except Exception:
            return


def _compared(place: Place, how: str, one: Any, other: Any, passed: bool) -> None:
    if how in ("Lt", "LtE", "Gt", "GtE"):
        if all(isinstance(each, (int, float)) for each in (one, other)):
            low, high = (one, other) if how in ("Lt", "GtE") else (other, one)
            _test(place, "less", low, [high], low < high)
    elif not how.endswith("In"):
        _test(place, "equals", one, [other], passed)
    elif isinstance(other, str):
        _test(place, "contains", other, [one], passed)
    elif other is os.environ or _where(other) is not None:
        _looked_up(place, other, one, None)
    elif isinstance(other, (list, tuple, set, frozenset, dict)):
        _test(place, "equals", one, other, passed)


def _called(
    place: Place, name: str, function: Any, given: Any, options: dict[str, Any], result: Any
) -> None:
    owner, module = getattr(function, "__self__", None), getattr(function, "__module__", "")
    is_a_path = isinstance(owner, os.PathLike)
    if isinstance(owner, str) and name in _TEXT_TESTS:
        wanted = given[0] if isinstance(given[0], tuple) else given[:1]
        passed = result >= 0 if name == "find" else bool(result)
        _test(place, _TEXT_TESTS[name], owner, wanted, passed)
    elif name in _PATTERNS and (module == "re" or hasattr(owner, "pattern")):
        flags = options.get("flags", given[2] if given[2:] and not name.startswith("sub") else 0)
        pattern = owner or sys.modules["re"].compile(given[0], flags)
        _matched(place, name, pattern, given if owner else given[1:], result)
    elif module == "fnmatch" or (is_a_path and name == "match"):
        _test(place, "glob", owner or given[0], given[-1:], bool(result))
    elif name == "field" and isinstance(owner, dict) and _where(owner) is None:
        _test(place, "key", given[0], [], given[0] in owner)
    elif name in ("get", "getenv", "field"):
        _looked_up(place, os.environ if name == "getenv" else owner, *(*given, None)[:2])
    elif name == "which":
        _test(place, "program", given[0], [], bool(result))
    elif name in _STARTS and module in ("subprocess", "os", "posix"):
        command = given[0] if given else options["args"]
        words = command if isinstance(command, str) else list(map(str, command))
        _write("ran", *place, words)
    else:
        _looked_at(place, name, owner if is_a_path else None, given, options)


def _matched(place: Place, name: str, pattern: Any, given: Any, result: Any) -> None:
    text = given[1] if name.startswith("sub") else given[0]
    letters = "".join(letter for letter, bit in _FLAGS.items() if pattern.flags & bit)
    form = {"match": r"\A(?:{})", "fullmatch": r"\A(?:{})\Z"}.get(name, "{}")
    own = pattern.pattern[4:] if pattern.pattern.startswith("(?i)") else pattern.pattern
    passed = None if name in ("finditer", "sub", "subn") else bool(result)
    _test(place, "matches", text, [(f"(?{letters})" if letters else "") + form.format(own)], passed)


def _looked_up(place: Place, table: Any, key: Any, default: Any) -> None:
    if table is os.environ:
        _test(place, "variable", key, [], key in os.environ)
    elif (keys := _where(table)) is not None:
        if isinstance(inner := dict.get(table, key), dict):
            _made_up[id(inner)] = inner, [*keys, key]
        _test(place, "field", type(default).__name__, [*keys, key], key in table)
    elif isinstance(table, dict):
        _test(place, "equals", key, table, key in table)


def _where(table: Any) -> list[str] | None:
    """The keys that lead to this table in a document that canary made up."""
    if id(table) in _made_up:
        return _made_up[id(table)][1]
    return [] if isinstance(table, dict) and _MARK in table else None


def _looked_at(place: Place, name: str, path: Any, given: Any, options: dict[str, Any]) -> None:
    subject, rest = (path, given) if path else (given[0], given[1:])
    full = os.path.abspath(subject)
    if name in _LISTINGS or name in _GLOBS:
        pattern = _LISTINGS.get(name) or (("**/" if name == "rglob" else "") + "".join(rest[:1]))
        _test(place, "files", os.path.join(full, pattern) if pattern else full, [], None)
    elif name != "open" or "r" in (rest[0] if rest else options.get("mode", "r")):
        _test(place, "file", full, [_LOOKS[name]], os.path.exists(full))


def _failed(place: Place, error: Exception, how: str) -> None:
    trace, raised = error.__traceback__, place
    while trace:
        if "__canary__" in trace.tb_frame.f_code.co_names:
            file = trace.tb_frame.f_code.co_filename
            raised = (place[0] if file.startswith("<") else os.path.abspath(file), trace.tb_lineno)
        trace = trace.tb_next
    _write("caught", *raised, type(error).__name__, str(error)[:_LONGEST], how)


def _test(place: Place, kind: str, subject: Any, wanted: Any, passed: bool | None) -> None:
    members = [each for each in map(_text, list(wanted)[:_MOST_MEMBERS]) if each is not None]
    if isinstance(wanted, (set, frozenset)):
        members.sort()  # or the search would differ from run to run
    if (text := _text(subject)) is not None and (members or not wanted):
        note = ("test", *place, kind, text, tuple(members), passed)
        if note not in _written:
            _written.add(note)
            _write(*note)


def _text(value: Any) -> str | None:
    if isinstance(value, (str, os.PathLike)):
        return str(value)[:_LONGEST]
    return json.dumps(value) if isinstance(value, (bool, int, float)) else None


def _write(*note: object) -> None:
    os.write(_notes, f"\x1e{json.dumps(note)}\n".encode())
