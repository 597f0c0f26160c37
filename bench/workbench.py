"""What benchmarks work with: the installed tree, NVIDIA's libraries and compiled programs."""

from __future__ import annotations

import functools
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from measure import BenchError, Command

BENCH = Path(__file__).resolve().parent
CFLAGS = ("-std=c11", "-D_GNU_SOURCE", "-O2", "-Wall", "-Wextra", "-Werror")
CONTAINER_LAYOUT = "/usr/local/nvidia/lib64"
TOOLKIT_LAYOUT = "/usr/local/cuda-12.4/lib64"


@functools.cache
def package(name: str) -> Path:
    """The directory of a row of tools/packages.txt, downloaded on first use."""
    done = subprocess.run(
        [BENCH.parent / "tools/package", name], stdout=subprocess.PIPE, text=True, check=False
    )
    if done.returncode != 0:
        raise BenchError(f"the package set {name} could not be had; see above")
    return Path(done.stdout.rstrip("\n"))


@dataclass(frozen=True)
class Library:
    """One of NVIDIA's. Its own package comes first, then those that it needs."""

    soname: str
    packages: tuple[str, ...]
    subdirectory: str = "targets/x86_64-linux/lib"

    @property
    def directories(self) -> list[Path]:
        return [package(name) / self.subdirectory for name in self.packages]


DRIVER = Library("libcuda.so.1", ("driver-575",), "cuda-compat")
NVJITLINK = Library("libnvJitLink.so.12", ("nvjitlink-12.4",))
CUSPARSE = Library("libcusparse.so.12", ("cusparse-12.3", "nvjitlink-12.4"))
CUBLAS = Library("libcublas.so.12", ("libraries-12.4",))
CUDART = Library("libcudart.so.12", ("cudart-12.4",))
NVTX = Library("libnvToolsExt.so.1", ("nvtx-12.1",))


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def clone(source: Path, target: Path, *unwanted: str) -> Path:
    ignore = shutil.ignore_patterns(*unwanted)
    shutil.copytree(source, target, symlinks=True, ignore=ignore, copy_function=_link_or_copy)
    return target


def library_path(*directories: Path) -> dict[str, str]:
    return {"LD_LIBRARY_PATH": ":".join(map(str, directories))}


@dataclass(frozen=True)
class Workbench:
    prefix: Path
    scratch: Path

    @property
    def stand_ins(self) -> Path:
        return self.prefix / "lib/cudashim"

    def program(self, name: str, library: Library | None = None, call: str = "") -> Path:
        """Builds programs/NAME.c against NVIDIA's library, with no run path. `call` is from calls.h."""
        output = self.scratch / f"{name}-{library.soname if library else 'alone'}-{call}"
        flags = [f"-DCALL={call}"] if call else []
        if library:
            flags += ["-Wl,--no-as-needed", str(library.directories[0] / library.soname)]
            flags += [f"-Wl,-rpath-link,{directory}" for directory in library.directories]
        Command(["cc", *CFLAGS, BENCH / f"programs/{name}.c", "-o", output, "-rdynamic", *flags]).output()
        return output

    def cudashim(self, *arguments: str | Path) -> Command:
        return Command([self.prefix / "bin/cudashim", *arguments], {"HOME": str(self.scratch)})

    def peak_megabytes(self, command: Command) -> float:
        measured = Command([self.program("peak_memory"), *command.arguments], command.variables)
        return int(measured.report()["peak_kib"]) * 1024 / 1e6

    def require_stand_in(self, library: Library, report: dict[str, str]) -> None:
        if Path(report["provider"]) != self.stand_ins / library.soname:
            raise BenchError(f"{library.soname} came from {report['provider']}, not from the stand-in")
