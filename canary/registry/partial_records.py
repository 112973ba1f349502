"""Parses only as much of a line of JSON as some expressions read, into objects quick to ask."""

import re
from collections.abc import Callable, Iterable
from itertools import takewhile
from typing import Any

import msgspec

from canary.core.jsondata import loads
from canary.registry.expressions import Getter, GetterSource, KeyPath, Typed, paths_read

NOT_JSON = object()
_PLAIN = re.compile(r"_?[A-Za-z][A-Za-z0-9_]*")


class PartialRecords:
    """What `parse` gives is only good for what `compiled` gives, and only for these expressions."""

    def __init__(self, expressions: Iterable[str | None]) -> None:
        read = {path for each in filter(None, expressions) for path in paths_read(each)}
        # A key that cannot name an attribute leaves the object around it a dict.
        self._whole = {tuple(takewhile(_PLAIN.fullmatch, path)) for path in read}
        self._empty: dict[KeyPath, Any] = {}  # an instance of the class for each partial object
        self._type = self._type_at(())
        self._decode: Callable[[bytes], Any] = msgspec.json.Decoder(self._type).decode

    def parse(self, lines: Iterable[bytes]) -> list[Any]:
        """NOT_JSON stands for a line that is none."""
        decode, records = self._decode, []
        for line in lines:
            try:
                records.append(decode(line))
            except (msgspec.DecodeError, ValueError, RecursionError):
                records.append(self._leniently(line))
        return records

    def compiled(self, *expressions: str | Typed | None, with_item: bool = False) -> Getter:
        """`with_item` gives it a second argument, which is what the expression `item` reads."""
        if with_item and not self._empty:
            whole = self.compiled(*expressions)
            return lambda record, item: whole(record | {"item": item})
        return _PartialSource(self._empty, with_item).getter(expressions)

    def _leniently(self, line: bytes) -> Any:
        try:
            return msgspec.convert(loads(line), self._type)
        except (msgspec.DecodeError, ValueError):
            return NOT_JSON

    def _type_at(self, path: KeyPath) -> Any:
        if path in self._whole:
            return Any
        depth = len(path)
        keys = sorted({each[depth] for each in self._whole if each[:depth] == path})
        names = {_attribute(key): key for key in keys}
        fields = [(name, self._type_at((*path, key)), None) for name, key in names.items()]
        form = msgspec.defstruct("Partial", fields, rename=names, gc=False)
        self._empty[path] = form()
        return form | list | str | float | bool | None


class _PartialSource(GetterSource):
    def __init__(self, empty: dict[KeyPath, Any], with_item: bool) -> None:
        super().__init__()
        self._empty, self._with_item = empty, with_item

    def _value(self, path: KeyPath) -> str:
        if self._with_item and path[0] == "item":
            return super()._value(path) if path[1:] else "item"
        if (outer := path[:-1]) not in self._empty:
            return super()._value(path)
        return f"{self._table(outer, self._empty[outer])}.{_attribute(path[-1])}"


def _attribute(key: str) -> str:
    """No keyword of Python's ends so."""
    return f"{key}_"
