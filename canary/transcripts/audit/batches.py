"""Shares the files out among the cores."""

import multiprocessing
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor

from canary.base.cores import usable_cores
from canary.base.wording import count
from canary.transcripts.audit.sources import InputFile
from canary.transcripts.audit.tally import Tally
from canary.transcripts.audit.worker import AuditSettings, Worker

Progress = Callable[[str, int, int], None]  # a label, the files read, and their number
BATCH_BYTES = 16 << 20
_MOST_PROCESSES = 4  # each takes some 35 MB
_worker: Worker


def read_all(
    sources: list[InputFile], settings: AuditSettings, progress: Progress
) -> Iterator[Tally]:
    """Yields a tally for each batch of files. Only this process can read a pipe."""
    pipes = [source for source in sources if source.size < 0]
    processes = min(usable_cores(), _MOST_PROCESSES)
    batches = list(_batched([source for source in sources if source.size >= 0]))
    if len(batches) < 2:
        yield Worker(settings).read(sources)
        return
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
    pool = ProcessPoolExecutor(processes, context, _start, (settings,))
    try:
        # The processes are forked here, before the progress bar starts a thread.
        results = pool.map(_read, batches)
        label, done = f"Reading {count(len(sources), 'transcript')}", len(pipes)
        progress(label, 0, 0)
        if pipes:
            yield Worker(settings).read(pipes)
        for batch, result in zip(batches, results, strict=True):
            done += len(batch)
            progress(label, done, len(sources))
            yield result
    finally:
        pool.shutdown(cancel_futures=True)


def _batched(sources: list[InputFile]) -> Iterator[list[InputFile]]:
    batch, size = [], 0
    for source in sources:
        batch.append(source)
        size += source.size
        if size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _start(settings: AuditSettings) -> None:
    global _worker
    # Ctrl-C reaches the whole group, and the parent alone reports it.
    for name in (signal.SIGINT, signal.SIGTERM):
        signal.signal(name, signal.SIG_DFL)
    _worker = Worker(settings)


def _read(sources: list[InputFile]) -> Tally:
    return _worker.read(sources)
