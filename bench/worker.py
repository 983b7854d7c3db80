"""Runs rows in another process, which has its own cores, and whose crash loses only one row."""

import multiprocessing
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module

from .row import Row, failed

# A module of this package, a function in it that gives rows, and its arguments.
Task = tuple[str, ...]


def confine(cores: Sequence[int]) -> None:
    """Thread pools read these when they start, so this comes before any library is imported."""
    os.sched_setaffinity(0, cores)
    os.environ["RAYON_NUM_THREADS"] = str(len(cores))


def perform(module: str, function: str, *arguments: str) -> list[Row]:
    rows: list[Row] = getattr(import_module(f".{module}", __package__), function)(*arguments)
    return rows


def run(tasks: Sequence[Task], cores: Sequence[int]) -> Iterator[Row]:
    """One process serves until a task fails, since that may have spoilt its CUDA context."""
    left = list(tasks)
    while left:
        context = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(1, context, confine, (cores,)) as process:
            try:
                while left:
                    task = left.pop(0)
                    yield from process.submit(perform, *task).result()
            except Exception as error:  # noqa: BLE001 - it becomes a row
                yield failed(".".join(task), " ".join(task), error)
