"""One pass over one transcript. Only the lines that can matter are parsed."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from io import BytesIO
from itertools import islice
from typing import Any, BinaryIO

from canary.core.jsondata import loads, strings
from canary.registry.expressions import compiled
from canary.transcripts import lines
from canary.transcripts.audit.entries import Delivery, Dialect, Place, Run
from canary.transcripts.audit.outcomes import Ending, Firing, Judge, Ruling
from canary.transcripts.layouts import Relaid
from canary.transcripts.lines import LONGEST_LINE, Line, Unreadable
from canary.transcripts.transcript import LOOK_BACK

Sink = Callable[[str, Run | Delivery, Ruling], None]
_BLOCK = 1 << 18
_TAIL = 1 << 14
_OPEN_FIRINGS = 64  # tools run side by side, so the records of their firings can be mixed
_MOST_ENTRIES = 256
_WHOLE = (b"}\n", b"}\r\n")


class Scan:
    """Raises Unreadable. `version` holds for the records that state none."""

    def __init__(
        self, file: BinaryIO, dialect: Dialect, version: str | None, marked: list[str], sink: Sink
    ) -> None:
        self._file, self._dialect, self._version, self._sink = file, dialect, version, sink
        form, rules = dialect.harness.transcript, dialect.rules
        self._basics = compiled(rules.kind, form.version, form.time, rules.id)
        self._event, self._model_turn = compiled(form.event), compiled(form.model_turn)
        # A live session grows, so every question is asked of the same extent.
        self._size = file.seek(0, 2)
        self._judge = Judge(dialect, self._ending(), marked)
        self._open: dict[object, Firing] = {}
        self._latest: dict[str, Firing] = {}
        self._answered: dict[str, set[str | None]] = {}
        self._called = {rule.event for rule in rules.runs if rule.roll_call}
        self._began: dict[str, float] = {}
        self._cancelled: list[Run] = []
        self.damaged = 0
        self.first_damaged = 0

    def run(self) -> None:
        file, (mark, *others) = self._file, self._dialect.marks
        number = offset = file.seek(0)
        while offset < self._size and (block := file.read(min(_BLOCK, self._size - offset))):
            if not block.endswith(b"\n"):
                block += file.readline(min(LONGEST_LINE, self._size - offset - len(block)))
                if len(block) > LONGEST_LINE and not block.endswith(b"\n"):
                    raise Unreadable(f"it has a line of more than {LONGEST_LINE >> 20} MB")
            for line in BytesIO(block):
                number += 1
                if (
                    line.find(mark) >= 0
                    or not line.endswith(_WHOLE)
                    or self._cancelled
                    or (others and any(each in line for each in others))
                ):
                    self._read(line, number, offset)
                offset += len(line)
        for firing in self._open.values():
            self._settle(firing)

    def _read(self, line: bytes, number: int, offset: int) -> None:
        if isinstance(self._file, Relaid):
            number = self._file.origin(offset)[0]
        try:
            record = loads(line)
        except ValueError:
            if line.strip():
                self.damaged += 1
                self.first_damaged = self.first_damaged or number
                self._doubt("unreadable")
            return
        if self._cancelled:
            self._follow_cancelled(record)
        kind, version, stamp, own = self._basics(record)
        if type(kind) is not str:
            return
        if type(version) is str:
            self._version = version
        if not (readers := self._dialect.readers(kind, self._version)):
            if kind not in self._dialect.rules.ignored and self._event(record):
                self._doubt("unknown-key", [text for _, text in strings(record)])
            return
        time = _seconds(stamp)
        name = own.encode(errors="replace") if type(own) is str else line.strip()
        for index, reader in readers:
            if reader.when and not reader.when(record):
                continue
            if type(event := reader.event(record)) is not str:
                self._note_start(reader.firing(record), time)
                continue
            place = Place(b"%d %b" % (index, name), number, offset, time, self._version)
            for entry, firing in reader.entries(record, place):
                self._add(entry, event, firing)
            if getattr(reader.rule, "roll_call", False):
                self._answered.pop(event, None)

    def _note_start(self, firing: Any, time: float | None) -> None:
        if type(firing) is str and time:
            self._began[firing] = time
            if len(self._began) > _OPEN_FIRINGS:
                del self._began[next(iter(self._began))]

    def _add(self, entry: Run | Delivery, event: str, name: str | None) -> None:
        key = (event, name or entry.place.offset)
        firing = self._open.get(key)
        if isinstance(entry, Delivery):
            # With no id of its own, a delivery belongs to the event's last firing.
            if not name:
                shared = entry.rule.shared  # then only the next such record can be it
                firing = self._latest.pop(event, None) if shared else self._latest.get(event)
            if firing is None and entry.rule.shared:
                return
        elif self._called:
            answered = self._answered.setdefault(event, set())
            if entry.rule.roll_call and entry.command in answered:
                return
            if len(answered) < _MOST_ENTRIES:
                answered.add(entry.command)
        if firing is None or len(firing.runs) + len(firing.deliveries) > _MOST_ENTRIES:
            if full := self._open.pop(key, None):
                self._settle(full)
            firing = self._open[key] = Firing(event)
            if len(self._open) > _OPEN_FIRINGS:
                self._settle(self._open.pop(next(iter(self._open))))
        if isinstance(entry, Delivery):
            firing.deliveries.append(entry)
            return
        firing.runs.append(entry)
        self._latest[event] = firing
        if self._began and entry.place.time and (began := self._began.pop(name or "", None)):
            entry.milliseconds = max(0, entry.place.time - began) * 1000
        if entry.rule.cancelled:
            entry.doubt = "cancelled"
            self._cancelled.append(entry)

    def _follow_cancelled(self, record: Any) -> None:
        """If the agent went on by itself, the hook was killed and not interrupted."""
        if self._model_turn(record):
            for run in self._cancelled:
                run.doubt = None if run.doubt == "cancelled" else run.doubt
        elif not compiled(self._dialect.rules.prompt)(record):
            return
        self._cancelled.clear()

    def _doubt(self, reason: str, texts: list[str] | None = None) -> None:
        """This line may be a delivery: of any recent run, or of one whose words are in `texts`."""
        for firing in self._open.values():
            recent = self._latest.get(firing.event) is firing
            for run in firing.runs:
                if texts is not None:
                    suspect = any(each in text for each in run.messages for text in texts)
                else:
                    outlook = self._dialect.outputs.outlook
                    expected = outlook(run.form, run.place.version, firing.event).expected
                    suspect = recent or expected is not False
                if suspect and not run.rule.roll_call:
                    run.doubt = reason

    def _settle(self, firing: Firing) -> None:
        if self._latest.get(firing.event) is firing:
            del self._latest[firing.event]
        for entry, ruling in self._judge.rulings(firing):
            if ruling.fate == "lost" and ruling.outlook and ruling.outlook.expected is not False:
                ruling = self._unless_damaged(entry.place.offset, ruling)
            self._sink(firing.event, entry, ruling)

    def _unless_damaged(self, offset: int, ruling: Ruling) -> Ruling:
        """A surprising loss must not rest on a delivery that was garbled beyond its mark."""
        position = self._file.tell()
        following = islice(lines.forwards(self._file, offset), _OPEN_FIRINGS)
        damaged = any(line.record is None for line in following)
        self._file.seek(position)
        return Ruling("unknown", "unreadable") if damaged else ruling

    def _ending(self) -> Ending:
        form = self._dialect.harness.transcript
        response_of, is_over = compiled(form.model_turn_id), compiled(form.turn_over)
        start, over, response = -1, -1, None
        for line in islice(self._backwards(), LOOK_BACK):
            if self._model_turn(line.record):
                this = response_of(line.record)
                if start >= 0 and this != response:
                    break
                start, response = line.offset, this
                if this is None:
                    break
            elif over < 0 and is_over(line.record):
                over = line.offset
        return Ending(start, over)

    def _backwards(self) -> Iterator[Line]:
        """Most files need only their last few lines, so a small piece is read first."""
        start = self._file.seek(max(0, self._size - _TAIL))
        end = self._size
        for content in reversed(BytesIO(self._file.read(end - start)).readlines()[bool(start) :]):
            end -= len(content)
            yield Line(end, content)
        yield from lines.backwards(self._file, end)


def _seconds(stamp: Any) -> float | None:
    if type(stamp) is str:
        try:
            moment = datetime.fromisoformat(stamp)
            stamp = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
        except ValueError:
            return None
    elif type(stamp) not in (int, float):
        return None
    seconds: float = stamp / 1000 if stamp > 1e11 else stamp
    return seconds if 0 < seconds < 1e11 else None
