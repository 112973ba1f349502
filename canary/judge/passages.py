"""Finds people's own texts in a request. No part of the request counts for two of them."""

import heapq
import html
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from operator import eq

from canary.config.instructions import Writing
from canary.config.texts import Piece
from canary.model.exchange import Request

# How far the next line may stand from the last. A short one could be anywhere by chance.
_NEAR, _FAR, _SHORT = 40, 400, 20
_LEAST_PART = 60  # characters, below which a part of a text may be there by chance
_MOST_STARTS, _LABEL_WORDS = 30, 3
# In a script with no spaces, each letter counts as a word.
_WORD = re.compile(r"[A-Za-z0-9]+|\w")
_NAME_TO_DESCRIPTION = 80


@dataclass(frozen=True)
class Passage:
    """What a request holds of one text."""

    spans: tuple[tuple[int, int], ...] = ()
    lost: Piece | None = None  # the first thing that is missing, if some of it is there
    is_named: bool = False  # the name of its skill or subagent is there

    @property
    def size(self) -> int:
        return sum(end - start for start, end in self.spans)

    @property
    def is_whole(self) -> bool:
        return bool(self.spans) and not self.lost


def plain(text: str) -> str:
    """Without what harnesses change in passing: white space, escapes and bytes that are no text."""
    text = re.sub(
        r"[\ufeff\ufffd\ud800-\udfff]|\\(?=[\"'])", "", html.unescape(html.unescape(text))
    )
    return " ".join(text.replace("\\n", " ").split())


def size_of(writing: Writing) -> int:
    return sum(len(plain(each.text)) for each in writing.pieces)


def all_text(requests: Iterable[Request]) -> str:
    """Later requests repeat the earlier ones, so only the first may hold a string twice."""
    texts: list[str] = []
    for request in requests:
        known = set(texts)
        texts += [each for each in (*request.texts, *request.descriptions) if each not in known]
    return " \0 ".join(map(plain, texts))


class Sent:
    """Shares out some requests' text among the writings, the longest passage first."""

    def __init__(self, requests: Iterable[Request], writings: Sequence[Writing]) -> None:
        self._text = self._whole = all_text(requests)
        self._names = {n for each in writings if each.part == "description" for n in _names(each)}
        self.passages: dict[Writing, Passage] = {}
        waiting = [(_rank(each, self._find(each)), n) for n, each in enumerate(writings)]
        heapq.heapify(waiting)
        while waiting:
            rank, number = heapq.heappop(waiting)
            passage = self._find(writing := writings[number])
            if (now := _rank(writing, passage)) > rank:
                heapq.heappush(waiting, (now, number))
                continue
            self.passages[writing] = passage
            self._claim(passage)

    def comes_again(self, writing: Writing) -> bool:
        passage = self._find(writing)
        return passage.is_whole and passage.size >= _LEAST_PART

    def is_there_anyway(self, writing: Writing) -> bool:
        """Whether all of its words came, as those of another text."""
        if writing.part == "description" and not self.namesake_of(writing):
            return False
        return all(plain(each.text) in self._whole for each in writing.pieces)

    def namesake_of(self, writing: Writing) -> Writing | None:
        """Another skill or subagent of its name, which the harness lists."""
        listed = (w for w, own in self.passages.items() if w.part == "description" and own.spans)
        same = (w for w in listed if (w.kind, w.name) == (writing.kind, writing.name))
        return next((each for each in same if each.path != writing.path), None)

    def _claim(self, passage: Passage) -> None:
        parts, done = [], 0
        for start, end in passage.spans:
            parts += [self._text[done:start], "\1" * (end - start)]
            done = end
        self._text = "".join([*parts, self._text[done:]]) if parts else self._text

    def _find(self, writing: Writing) -> Passage:
        pieces = [p._replace(text=text) for p in writing.pieces if (text := plain(p.text))]
        if writing.part == "description":
            return self._after_its_name(writing, pieces)
        # A harness may drop a heading, so a later line may be the first that is there.
        starts = (at for each in pieces[:3] for at in self._places(each.text[:_LEAST_PART]))
        best = max((self._from(at, pieces) for at in starts), key=_worth, default=Passage())
        least = _LEAST_PART if writing.is_own else 4 * _LEAST_PART
        return best if best.is_whole or best.size >= least else Passage()

    def _places(self, words: str) -> Iterator[int]:
        return (
            each.start() for each in islice(re.finditer(re.escape(words), self._text), _MOST_STARTS)
        )

    def _from(self, place: int, pieces: list[Piece]) -> Passage:
        spans, lost, is_in_step = list[tuple[int, int]](), None, True
        for piece in pieces:
            length = len(piece.text)
            reach = _FAR if length >= _SHORT else _NEAR * is_in_step
            reach = len(self._text) if piece.follows_a_change and is_in_step and spans else reach
            at = self._text.find(piece.text, place, place + reach + length)
            if at < 0 and not lost:
                at = place + (self._text[place : place + 1] == " ")
                length = sum(takewhile(bool, map(eq, piece.text, self._text[at : at + length])))
                lost = piece._replace(text=piece.text[length:].lstrip())
            if is_in_step := at >= 0 and length == len(piece.text):
                place = at + length
            if at >= 0 and length:
                spans.append((at, at + length))
                place = max(place, at + length)
        return Passage(tuple(spans), lost)

    def _after_its_name(self, writing: Writing, pieces: list[Piece]) -> Passage:
        """Descriptions may be alike, so each counts only where its own name stands before it."""
        names = "|".join(map(re.escape, _names(writing)))
        ends = [each.end() for each in re.finditer(rf"(?<![\w-])({names})(?![\w-])", self._text)]
        found = [Passage()]
        for end, piece in ((end, piece) for end in ends for piece in pieces):
            opening = first[0] if (first := _WORD.search(piece.text)) else piece.text
            at = self._text.find(opening, end, end + _NAME_TO_DESCRIPTION + len(opening))
            between = set(re.findall(r"[\w-]+", self._text[end:at])) - _names(writing)
            if at >= 0 and "\1" not in self._text[end:at] and self._names.isdisjoint(between):
                found.append(self._word_by_word(at, piece))
        best = max(found, key=_worth)
        return Passage(best.spans, best.lost, is_named=bool(ends))

    def _word_by_word(self, start: int, piece: Piece) -> Passage:
        """A harness may take a description apart, and put a label between the parts."""
        room = start + 2 * len(piece.text) + _NEAR
        sent, at, end = list(_WORD.finditer(self._text, start, room)), 0, start
        own = list(_WORD.finditer(piece.text))
        for number, word in enumerate(own):
            coming = [each[0] for each in own[number : number + _LABEL_WORDS]]
            skips = (
                n
                for n in range(1, _LABEL_WORDS)
                if [w[0] for w in sent[at + n : at + n + len(coming)]] == coming
            )
            is_next = at < len(sent) and sent[at][0] == word[0]
            if (skip := 0 if is_next else next(skips, None)) is None:
                lost = piece._replace(text=piece.text[word.start() :])
                return Passage(((start, end),), lost) if end - start >= _SHORT else Passage()
            end, at = sent[at + skip].end(), at + skip + 1
        return Passage(((start, max(end, start + 1)),))


def _names(writing: Writing) -> set[str]:
    """Some harnesses go by the front matter, and some by the folder or the file."""
    path = writing.path
    return {writing.name, path.parent.name if writing.kind == "skill" else path.name.split(".")[0]}


def _worth(passage: Passage) -> tuple[int, bool]:
    return passage.size, passage.is_whole


def _rank(writing: Writing, passage: Passage) -> tuple[int, bool, bool]:
    return -passage.size, not passage.is_whole, not writing.is_own
