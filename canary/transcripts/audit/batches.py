"""Shares the files out among the cores."""

import gc
import multiprocessing
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor

from canary.base.cores import usable_cores
from canary.base.wording import count
from canary.transcripts.audit.sources import InputFile
from canary.transcripts.audit.worker import AuditSettings, Batch, Worker

Progress = Callable[[str, int, int], None]  # a label, the files read, and their number
BATCH_BYTES = 4 << 20
_LARGEST_BATCH = 64 << 20  # Ctrl-C and the progress bar wait for one
_FILE_BYTES = 1 << 15  # what opening a file costs, in bytes scanned
_MOST_PROCESSES = 4  # each takes some 35 MB
_worker: Worker


def read_all(
    sources: list[InputFile], settings: AuditSettings, progress: Progress
) -> Iterator[Batch]:
    own = [source for source in sources if source.size < 0]
    processes = min(usable_cores(), _MOST_PROCESSES)
    batches = list(_batched([source for source in sources if source.size >= 0], processes))
    if len(batches) < 3:
        yield Worker(settings).read(sources)
        return
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
    pool = ProcessPoolExecutor(processes, context, _start, (settings,))
    try:
        # The processes are forked here, before the progress bar starts a thread.
        results = pool.map(_read, batches)
        label, done = f"Reading {count(len(sources), 'transcript')}", len(own)
        progress(label, 0, 0)
        if own:
            yield Worker(settings).read(own)
        for batch, result in zip(batches, results, strict=True):
            done += len(batch)
            progress(label, done, len(sources))
            yield result
    finally:
        pool.shutdown(cancel_futures=True)


def _batched(sources: list[InputFile], processes: int) -> Iterator[list[InputFile]]:
    """Large ones first, and small ones towards the end, so that no process waits for long."""
    batch, size = [], 0
    left = sum(source.size + _FILE_BYTES for source in sources)
    for source in sources:
        batch.append(source)
        size += source.size + _FILE_BYTES
        if size >= max(BATCH_BYTES, min(left / processes / 3, _LARGEST_BATCH)):
            yield batch
            batch, size, left = [], 0, left - size
    if batch:
        yield batch


def _start(settings: AuditSettings) -> None:
    global _worker
    # Ctrl-C reaches the whole group, and the parent alone reports it.
    for name in (signal.SIGINT, signal.SIGTERM):
        signal.signal(name, signal.SIG_DFL)
    _worker = Worker(settings)
    # Records hold no cycles, so looking for them often only costs time.
    gc.freeze()
    gc.set_threshold(50_000)
    # Until it has freed a large block, glibc gives memory back after each file and asks again.
    bytes(2 << 20)


def _read(sources: list[InputFile]) -> Batch:
    return _worker.read(sources)
