"""Times rivals in turns, so that a change in clock speed or load falls on all alike."""

import itertools
import math
import statistics
import time
from collections.abc import Callable, Iterator, Sequence

Call = Callable[[], object]

ROUNDS = 9
TURN_SECONDS = 0.02


def race(rivals: Sequence[Sequence[Call]], wait: Call) -> list[float]:
    """Each rival's median time for a call, in microseconds.

    A rival is a lap of calls, one for each input. They are made back to back and then waited for,
    so a figure is the slower of the host and the device.
    """
    laps = [itertools.cycle(lap) for lap in rivals]

    def seconds(lap: Iterator[Call], count: int) -> float:
        start = time.perf_counter()
        for call in itertools.islice(lap, count):
            call()
        wait()
        return (time.perf_counter() - start) / count

    def turn(lap: Iterator[Call], count: int) -> float:
        # The first call wakes the rival's threads, and is not counted.
        seconds(lap, 1)
        return seconds(lap, count)

    counts = [math.ceil(TURN_SECONDS / turn(lap, 8)) for lap in laps]
    rounds = [list(map(turn, laps, counts)) for _ in range(ROUNDS)]
    return [statistics.median(times) * 1e6 for times in zip(*rounds)]
