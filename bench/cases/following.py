"""What the follower adds to work that has nothing to do with CUDA."""

from __future__ import annotations

import shutil
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

from measure import BenchError, Command, Row, paired_times, ratio
from workbench import BENCH, Workbench

LOOP = "i=0; while [ $i -lt 200 ]; do /bin/true; i=$((i + 1)); done"
MOST_MICROSECONDS = 50
MOST_FILE_OPERATIONS = 600
PACKAGES = 300


def _followed(bench: Workbench, command: Command) -> Command:
    return Command([bench.prefix / "bin/cudashim", "run", *command.arguments], {"HOME": str(bench.scratch)})


def _compare(bench: Workbench, name: str, command: Command, rounds: int, at_most: float) -> Row:
    return ratio(
        f"following: {name}", *paired_times(command, _followed(bench, command), rounds), "ms", at_most
    )


def _make(bench: Workbench) -> Command:
    sources = BENCH.parent / "src"
    objects = " ".join(f"{file.stem}.o" for file in sorted(sources.glob("finder/l*.c")))
    rules = f"VPATH = {sources}/finder\nCFLAGS = -O2 -D_GNU_SOURCE -I{sources}\nall: {objects}\n"
    (bench.scratch / "Makefile").write_text(rules)
    return Command(["/usr/bin/make", "-sBC", bench.scratch])


def _opening(bench: Workbench, name: str, first: str | Path, second: str | Path) -> Row:
    plain = Command([bench.program("opening"), first, second])
    pairs = [
        [int(command.report()["nanoseconds"]) / 1000 for command in (plain, _followed(bench, plain))]
        for _ in range(201)
    ]
    before, after = (statistics.median(pair[side] for pair in pairs) for side in (0, 1))
    amounts = (f"{before:.0f} µs", f"{after:.0f} µs", f"+{after - before:.0f} µs")
    return Row(
        f"following: dlopen {name}",
        *amounts,
        f"<= +{MOST_MICROSECONDS} µs",
        after - before > MOST_MICROSECONDS,
    )


def _file_operations(bench: Workbench, module: Path) -> Row:
    root = bench.scratch / "venv"
    Command([sys.executable, "-m", "venv", "--without-pip", root]).output()
    site = next(root.glob("lib/python3*/site-packages"))
    for number in range(PACKAGES):
        (site / f"package{number}").mkdir()
        shutil.copy(module, site / f"package{number}")
    plain = Command([root / "bin/python", "-c", "pass"])
    before, after = (len(command.file_operations()) for command in (plain, _followed(bench, plain)))
    name = f"following: file operations, {PACKAGES} packages"
    return Row(
        name, str(before), str(after), str(after), f"<= {MOST_FILE_OPERATIONS}", after > MOST_FILE_OPERATIONS
    )


def rows(bench: Workbench) -> Iterator[Row]:
    if "follow" not in _followed(bench, Command(["/bin/sh", "-c", "cat /proc/self/maps; :"])).output():
        raise BenchError("a shell's child was not followed")
    for shell in ("sh", "bash"):
        yield _compare(
            bench, f"/bin/true in a loop of {shell}", Command([f"/bin/{shell}", "-c", LOOP]), 41, 1.25
        )
    yield _compare(bench, "make", _make(bench), 61, 1.02)
    modules = [bench.scratch / f"lib{name}.so" for name in ("first", "second")]
    for module in modules:
        Command(["cc", "-shared", "-fPIC", BENCH / "programs/idle.c", "-o", module]).output()
    yield _opening(bench, "by path", *modules)
    yield _opening(bench, "by name", "libresolv.so.2", "libz.so.1")
    yield _file_operations(bench, modules[0])
