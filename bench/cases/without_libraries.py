"""PyTorch and llama.cpp with NVIDIA's libraries deleted, beside the same with them, and the room it takes."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from measure import BenchError, Command, Row, median_times, ratio
from workbench import DRIVER, Workbench, clone, library_path, package

MOST_MEGABYTES = 10
STEMS = ("cublas", "cudart", "cudnn", "cufft", "cupti", "curand", "cusolver", "cusparse", "nccl", "nvrtc")
DELETED = [f"lib{stem}*.so*" for stem in (*STEMS, "nvJitLink", "nvToolsExt")]
# The label, the package set, the command in it, and the rounds.
PROGRAMS = (
    ("import torch", "torch", ("bin/python", "-c", "import torch"), 11),
    ("llama-cli --version", "llama", ("bin/llama-cli", "--version"), 41),
)


def _megabytes(files: Iterator[Path]) -> float:
    return sum(file.stat().st_size for file in files if not file.is_symlink()) / 1e6


def _quiet(command: Command) -> Command:
    return Command(["/bin/sh", "-c", 'exec "$@" 2>/dev/null', "sh", *command.arguments], command.variables)


def rows(bench: Workbench) -> Iterator[Row]:
    size = _megabytes(bench.stand_ins.glob("*.so.*"))
    yield Row("all stand-ins", "", "", f"{size:.1f} MB", f"<= {MOST_MEGABYTES} MB", size > MOST_MEGABYTES)
    for label, name, (start, *arguments), rounds in PROGRAMS:
        whole = package(name)
        bare = clone(whole, bench.scratch / f"bare-{name}", *DELETED)
        # llama.cpp does not start without a driver's file. PyTorch does not open one.
        driver = library_path(*DRIVER.directories) if name == "llama" else {}
        real = _quiet(Command([whole / start, *arguments], {"HOME": str(bench.scratch), **driver}))
        ours = bench.cudashim("run", "--gpu-optional", bare / start, *arguments)
        traced = Command(
            ["/bin/sh", "-c", 'exec "$@" 2>&1', "sh", *ours.arguments],
            {**ours.variables, "LD_DEBUG": "files"},
        )
        if not any(
            "libcublas.so" in line and "init:" in line and "/cudashim/" in line
            for line in traced.output().splitlines()
        ):
            raise BenchError(f"{ours} did not get the stand-in for cuBLAS")
        ours = _quiet(ours)
        yield ratio(f"on stand-ins: {label}", *median_times(real, ours, rounds), "ms")
        yield ratio("- and its memory", bench.peak_megabytes(real), bench.peak_megabytes(ours), "MB")
        saved = sum(_megabytes(whole.rglob(pattern)) for pattern in DELETED)
        yield Row("- and the files deleted", figure=f"{saved:.0f} MB")
