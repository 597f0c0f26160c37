"""A private mount namespace, where the known layouts hold only what a benchmark puts there."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from measure import BenchError, Command

INSIDE = "CUDASHIM_BENCH_IN_NAMESPACE"
LAYOUT_ROOTS = (Path("/usr/local"), Path("/opt"))
KERNEL_MODULE = (Path("/proc/driver/nvidia"), Path("/sys/module/nvidia"))
NVIDIA = re.compile(r"cuda|nvidia")


def enter() -> None:
    """Starts this script again inside the namespace. Returns only there."""
    # exec keeps the process id, so a stray value in the user's environment cannot match.
    if os.environ.pop(INSIDE, None) == str(os.getpid()):
        return
    try:
        Command(["unshare", "-Urm", "true"]).output()
    except BenchError as error:
        raise BenchError(
            f"the benchmarks need user namespaces, to hide this machine's CUDA: {error}"
        ) from None
    os.environ[INSIDE] = str(os.getpid())
    os.execvp("unshare", ["unshare", "-Urm", sys.executable, "-B", *sys.argv])


def _mount(*arguments: str | Path) -> None:
    Command(["mount", "-n", *arguments]).output()


def hide_cuda(scratch: Path) -> None:
    for root in filter(Path.is_dir, LAYOUT_ROOTS):
        _hide_nvidia_entries(root)
    for directory in filter(Path.is_dir, KERNEL_MODULE):
        _mount("-t", "tmpfs", "empty", directory)
    _use_cache(scratch / "ld.so.cache")


def _use_cache(cache: Path, *directories: Path) -> None:
    Command(["/sbin/ldconfig", "-X", "-i", "-C", cache, *directories]).output()
    _mount("--bind", cache, "/etc/ld.so.cache")


@contextlib.contextmanager
def registered(scratch: Path, directories: Iterable[Path]) -> Iterator[None]:
    """Has the directories in the loader's cache, for the time of the block."""
    _use_cache(scratch / "larger.cache", *directories)
    try:
        yield
    finally:
        Command(["umount", "-n", "/etc/ld.so.cache"]).output()


def _hide_nvidia_entries(root: Path) -> None:
    kept = [entry for entry in root.iterdir() if not NVIDIA.search(entry.name) and entry.is_dir()]
    # A descriptor still reaches a directory after a mount has covered its path.
    descriptors = {entry: os.open(entry, os.O_PATH) for entry in kept}
    _mount("-t", "tmpfs", "-o", "mode=755", "layouts", root)
    for entry, descriptor in descriptors.items():
        entry.mkdir()
        _mount("--no-canonicalize", "--rbind", f"/proc/{os.getpid()}/fd/{descriptor}", entry)
        os.close(descriptor)


def has_system_library(soname: str) -> bool:
    """Whether a copy is left in the system's own directories, which are not hidden."""
    return f"\t{soname} (" in Command(["/sbin/ldconfig", "-p"]).output()


@contextlib.contextmanager
def installed(directory: str, sources: Iterable[Path]) -> Iterator[None]:
    """Links the files of `sources` into a directory of a known layout, for the time of the block."""
    target = Path(directory)
    top = [path for path in (target, *target.parents) if not path.exists()][-1]
    if not any(map(top.is_relative_to, LAYOUT_ROOTS)):
        raise BenchError(f"{directory} is not in the private part of the namespace")
    try:
        target.mkdir(parents=True, exist_ok=True)
        for source in sources:
            for file in source.iterdir():
                (target / file.name).symlink_to(file)
        yield
    finally:
        shutil.rmtree(top)
