"""Call one function on many inputs, on every core.

The workers are new interpreters, not forks, since a scan may have threads. They are not started by
`multiprocessing` either, which would run the caller's main script again in each.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from queue import SimpleQueue
from subprocess import DEVNULL, PIPE
from typing import Any, TypeVar

from lineal.sources.cache import pack, unpack

T = TypeVar("T")
Job = tuple[Any, ...]
# The places of some jobs.
Batch = list[int]

# A worker takes as long to start as this much SQL takes to read.
_CHARACTERS_FOR_A_WORKER = 400_000
_CHARACTERS_IN_A_BATCH = 60_000
_MOST_WORKERS = 15
_PIPE_BYTES = 1 << 20
# A thread takes in the batches as they come. Otherwise each side could wait for the other to read.
_WORKER = """
import gc, os, pickle, queue, signal, sys, threading
signal.signal(signal.SIGINT, signal.SIG_IGN)
gc.set_threshold(20_000, 1_000)
sys.path[:] = pickle.load(sys.stdin.buffer)
function, batches, results = pickle.load(sys.stdin.buffer), queue.SimpleQueue(), []

def listen():
    try:
        while True:
            batches.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)

threading.Thread(target=listen, daemon=True).start()
while True:
    pickle.dump(results, sys.stdout.buffer)
    sys.stdout.buffer.flush()
    results = [pickle.dumps(function(*job), -1) for job in batches.get()]
"""


def in_parallel(
    function: Callable[..., T], jobs: Sequence[Job], size: Callable[[Any], int] = len
) -> Iterator[tuple[int, T, bytes]]:
    """Each job's place, result and packed result, in any order.

    `size` weighs a job's first argument, in characters of SQL.
    """
    sizes = [size(job[0]) for job in jobs]
    todo, done = _batches(sizes), SimpleQueue[tuple[Batch, list[bytes] | None]]()
    wanted = sum(sizes) // _CHARACTERS_FOR_A_WORKER - 1
    count = min(_cores() - 1, wanted, len(todo) - 1, _MOST_WORKERS) if sys.executable else 0
    # Before this process calls it, which may change it.
    remaining, program = len(todo), pack(function) if count > 0 else b""
    with ExitStack() as stack:
        for _ in range(count):
            stack.enter_context(_worker(program, jobs, todo, done))
        for _ in range(remaining):
            own = _take(todo) if done.empty() else []
            batch, results = (own, None) if own else done.get()
            for place, packed in zip(batch, results, strict=True) if results else ():
                yield place, unpack(packed), packed
            # This process works too, and takes over from a worker that has died.
            for place in () if results else batch:
                result = function(*jobs[place])
                yield place, result, pack(result)


@contextmanager
def _worker(
    program: bytes,
    jobs: Sequence[Job],
    todo: deque[Batch],
    done: SimpleQueue[tuple[Batch, list[bytes] | None]],
) -> Iterator[None]:
    # Neither the workspace nor the current folder may supply a module.
    paths = [path for path in sys.path if path and Path(path) != Path.cwd()]
    command = sys.executable, "-P", "-c", _WORKER
    try:
        process = subprocess.Popen(
            command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, pipesize=_PIPE_BYTES
        )
    except OSError:
        yield
        return

    def feed() -> None:
        assert process.stdin is not None
        assert process.stdout is not None
        sent = deque[Batch]()
        try:
            process.stdin.write(pack(paths) + program)
            process.stdin.flush()
            pickle.load(process.stdout)
            while True:
                # One batch ahead, since this thread has to wait its turn behind the main one.
                while len(sent) < 2 and (batch := _take(todo)):
                    sent.append(batch)
                    process.stdin.write(pack([jobs[place] for place in batch]))
                    process.stdin.flush()
                if not sent:
                    return
                results = pickle.load(process.stdout)
                done.put((sent.popleft(), results))
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            for batch in sent:
                done.put((batch, None))

    thread = threading.Thread(target=feed, daemon=True)
    thread.start()
    try:
        yield
    finally:
        process.kill()
        thread.join()
        with suppress(OSError):
            process.communicate()


def _batches(sizes: Sequence[int]) -> deque[Batch]:
    batches, size = deque[Batch](), _CHARACTERS_IN_A_BATCH
    for place, own in enumerate(sizes):
        if size >= _CHARACTERS_IN_A_BATCH:
            batches.append([])
            size = 0
        batches[-1].append(place)
        size += own
    return batches


def _take(todo: deque[Batch]) -> Batch:
    try:
        return todo.popleft()
    except IndexError:
        return []


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
