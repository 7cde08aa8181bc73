"""Time one call in a process of its own, after imports and a warm-up."""

import multiprocessing
import os
import resource
import signal
import statistics
import time
from contextlib import suppress
from typing import NamedTuple

REPEAT_FOR = 0.5  # seconds; a quicker call is repeated, and its median counts
MAX_REPEATS = 9


class Call(NamedTuple):
    function: object
    data: object
    options: dict


class Measured(NamedTuple):
    answer: object  # None after a time-out
    seconds: float
    megabytes: float


def _peak_megabytes():
    try:  # unlike ru_maxrss, this does not inherit the parent's peak
        with open("/proc/self/status") as status:
            return next(int(line.split()[1]) for line in status if "VmHWM" in line) / 1024
    except FileNotFoundError:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def _work(pipe, calls, warm_ups):
    os.setsid()
    for warm_up in warm_ups:
        warm_up.function(warm_up.data, **warm_up.options)
    for call in calls:
        pipe.send(None)
        times = []
        while sum(times) < REPEAT_FOR and len(times) < MAX_REPEATS:
            began = time.perf_counter()
            answer = call.function(call.data, **call.options)
            times.append(time.perf_counter() - began)
            if len(times) == 1:
                pipe.send(None)
        pipe.send(Measured(answer, statistics.median(times), _peak_megabytes()))


def measure(call, warm_ups, limit):
    return measure_each([call], warm_ups, limit)[0]


def measure_each(calls, warm_ups, limit):
    """In one process, which is killed if a call passes the limit."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_work, args=(theirs, calls, warm_ups))
    process.start()
    theirs.close()
    measured = []
    try:
        for _ in calls:
            ours.recv()
            if not ours.poll(limit):
                return [*measured, Measured(None, limit, float("nan"))]
            ours.recv()
            measured.append(ours.recv())
        return measured
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # CBC too
        process.join()
