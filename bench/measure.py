"""Runs commands, measures them, and holds a figure against its target."""

from __future__ import annotations

import os
import shlex
import statistics
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

ROUNDS = 301
WARM_UP_ROUNDS = 3
BASE_ENVIRONMENT = {"PATH": "/usr/bin:/bin:/usr/sbin:/sbin", "LC_ALL": "C"}


class BenchError(Exception):
    """A benchmark could not measure what it claims to."""


@dataclass(frozen=True)
class Command:
    """Nothing of the user's environment reaches it."""

    arguments: Sequence[str | Path]
    variables: Mapping[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        return shlex.join([*map("=".join, self.variables.items()), *map(str, self.arguments)])

    @property
    def environment(self) -> dict[str, str]:
        return {**BASE_ENVIRONMENT, **self.variables}

    def output(self) -> str:
        try:
            done = subprocess.run(
                self.arguments, env=self.environment, capture_output=True, text=True, check=False
            )
        except OSError as error:
            raise BenchError(f"cannot run {self.arguments[0]}: {error.strerror}. Run ./dev bench.") from None
        if done.returncode != 0:
            raise BenchError(f"{self} ended with status {done.returncode}:\n{done.stderr}")
        return done.stdout

    def report(self) -> dict[str, str]:
        """The `key=value` lines of the output."""
        return {key: value for key, _, value in (line.partition("=") for line in self.output().splitlines())}

    def milliseconds(self) -> float:
        """From spawn to exit. The first argument must be a path."""
        arguments, environment = list(map(str, self.arguments)), self.environment
        start = time.perf_counter()
        _, status = os.waitpid(os.posix_spawn(arguments[0], arguments, environment), 0)
        elapsed = time.perf_counter() - start
        if status != 0:
            raise BenchError(f"{self} ended with status {os.waitstatus_to_exitcode(status)}")
        return elapsed * 1000

    def file_operations(self) -> list[str]:
        """A line of strace's for each call that names, lists or reads a file, in any of its processes."""
        with tempfile.NamedTemporaryFile("r") as log:
            strace = ["strace", "-qqfo", log.name, "-e%file,%fstat,read,pread64,getdents64", "--signal=none"]
            Command([*strace, *self.arguments], self.variables).output()
            return log.readlines()

    def instructions(self, function: str) -> tuple[int, dict[str, str]]:
        """How many instructions ran inside a function, and the program's report."""
        with tempfile.NamedTemporaryFile("r") as profile:
            options = [f"--toggle-collect={function}", f"--callgrind-out-file={profile.name}"]
            report = Command(
                ["valgrind", "--tool=callgrind", *options, *self.arguments], self.variables
            ).report()
            count = next((int(line.split()[1]) for line in profile if line.startswith("totals:")), 0)
        if count == 0:
            raise BenchError(f"callgrind counted nothing in {function} of {self}")
        return count, report


def median_times(baseline: Command, ours: Command, rounds: int = ROUNDS) -> tuple[float, float]:
    """The commands take turns, so that a busy machine slows both alike."""
    pairs = [(baseline.milliseconds(), ours.milliseconds()) for _ in range(WARM_UP_ROUNDS + rounds)]
    first, second = zip(*pairs[WARM_UP_ROUNDS:])
    return statistics.median(first), statistics.median(second)


def paired_times(baseline: Command, ours: Command, rounds: int) -> tuple[float, float]:
    """For a difference smaller than the machine's drift: ours is taken from the pairs' median ratio."""
    pairs = [(baseline.milliseconds(), ours.milliseconds()) for _ in range(WARM_UP_ROUNDS + rounds)]
    first = statistics.median(before for before, _ in pairs[WARM_UP_ROUNDS:])
    return first, first * statistics.median(after / before for before, after in pairs[WARM_UP_ROUNDS:])


@dataclass(frozen=True)
class Row:
    name: str
    baseline: str = ""
    ours: str = ""
    figure: str = ""
    target: str = ""
    missed: bool = False

    def cells(self) -> tuple[str, ...]:
        verdict = "NO" if self.missed else "yes" if self.target else ""
        return (self.name, self.baseline, self.ours, self.figure, self.target, verdict)


def ratio(name: str, baseline: float, ours: float, unit: str, at_most: float | None = None) -> Row:
    figure = ours / baseline
    amounts = (f"{baseline:.2f} {unit}", f"{ours:.2f} {unit}")
    if at_most is None:
        return Row(name, *amounts, f"{figure:.3g}x")
    return Row(name, *amounts, f"{figure:.3g}x", f"<= {at_most:g}x", figure > at_most)


def skipped(name: str, reason: str) -> Row:
    return Row(name, figure=f"skipped: {reason}")
