"""Writes each event to the log as it unfolds."""

from micropython import const

from ..event import CANNOT_ASSESS, RESET, Event
from .formats import CHUNK_SAMPLES, WAVEFORM_HEADER, Entry, Moment, checksum
from .log import Log, waveform_path
from .tape import Tape

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

LONGEST_WAVEFORM_CHUNKS = 304  # 196 kB: a Pico holds four, or three and an update
_FLUSH_CHUNKS = const(16)
_NO_SPACE = const(28)  # MicroPython's errno module has no ENOSPC

_INTERRUPTED = Event(CANNOT_ASSESS, RESET, 0, 0, (), (), (), ())


class Recorder:
    """`begin` and `finish` touch memory only; `work` does the writing.

    An event's entry first says that a reset cut it short, and is replaced when the event ends.
    So a power cut needs no recovery: what it leaves is true.
    """

    def __init__(self, log: Log, tape: Tape, legend: bytes, stored: "Callable[[int, Entry], None]") -> None:
        self.fault: str | None = None  # why the last event could not be stored in full
        self.recording: Entry | None = None
        self._log = log
        self._tape = tape
        self._legend = legend
        self._stored = stored
        self._jobs: list[Iterator[bool]] = []

    def begin(self, start: Moment, samples_so_far: int) -> None:
        first_chunk, samples = self._tape.lead_in()
        self.recording = Entry(start, max(samples - samples_so_far, 0), self._legend, _INTERRUPTED)
        self._jobs.append(self._record(self._log.reserve(), self.recording, first_chunk))

    def finish(self, event: Event) -> None:
        assert self.recording
        self.recording.event = event
        self._log.note(self._log.newest, self.recording)
        self.recording = None

    def busy(self) -> int:
        """How many of the newest events are not yet written in full."""
        return len(self._jobs)

    def work(self) -> bool:
        """Do a little of the writing. True if more is ready to be done."""
        if not self._jobs:
            return False
        try:
            return next(self._jobs[0])
        except StopIteration:
            self._jobs.pop(0)
            return True

    def _record(self, number: int, entry: Entry, first_chunk: int) -> "Iterator[bool]":
        self.fault = None
        try:
            self._write_entry(number, entry)
            yield from self._write_waveform(number, entry, first_chunk)
        except OSError as error:
            self.fault = f"waveform not stored: {error}"
        while entry is self.recording:
            yield False
        try:
            self._write_entry(number, entry)
        except OSError as error:
            self.fault = f"event not stored: {error}"
        self._stored(number, entry)

    def _write_entry(self, number: int, entry: Entry) -> None:
        """On a full flash the verdict matters more than any waveform."""
        while True:
            try:
                self._log.write(number, entry)
                break
            except OSError as error:
                if error.errno != _NO_SPACE or not self._log.waveforms:
                    raise
                self._log.drop_waveform(max(self._log.waveforms))
        self._log.prune()

    def _write_waveform(self, number: int, entry: Entry, first_chunk: int) -> "Iterator[bool]":
        between = self._log.flash.between
        between()
        self._log.waveforms.add(number)
        with open(waveform_path(number), "wb") as file:
            between()
            file.write(WAVEFORM_HEADER)
            written = 0
            while written < LONGEST_WAVEFORM_CHUNKS and (
                entry is self.recording or written * CHUNK_SAMPLES < entry.lead_in_samples + entry.event.samples
            ):
                chunk = self._tape.read(first_chunk + written)
                if chunk is None:
                    break
                if chunk:
                    between()
                    file.write(chunk + checksum(chunk))
                    written += 1
                    if written % _FLUSH_CHUNKS == 0:
                        between()
                        file.flush()
                yield bool(chunk)
            between()
