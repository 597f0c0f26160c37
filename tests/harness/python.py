"""Python environments around Debian's real interpreter, with small extension modules."""

from __future__ import annotations

import functools
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from . import mocks
from .fixtures import library
from .machine import Machine
from .paths import REPOSITORY, prefix, scratch

INTERPRETER = os.path.realpath(sys.executable)
SITE = "lib/python{}.{}/site-packages".format(*sys.version_info)
IMPORT = "import package.native"


@dataclass(frozen=True)
class Environment:
    root: Path
    site: Path
    python: Path


@functools.cache
def _template() -> Path:
    subprocess.run([INTERPRETER, "-m", "venv", "--without-pip", scratch() / "venv"], check=True)
    return scratch() / "venv"


def venv(machine: Machine, name: str = "venv") -> Environment:
    root = shutil.copytree(_template(), machine.work / name, symlinks=True)
    return Environment(root, root / SITE, root / "bin/python")


def conda(machine: Machine) -> Environment:
    """A prefix with its own copy of the interpreter. Debian's looks for dist-packages."""
    root = machine.work / "conda"
    machine.put(root / "conda-meta/history", "")
    machine.put(root / "bin" / Path(INTERPRETER).name, Path(INTERPRETER))
    machine.symlink(root / "bin/python", Path(INTERPRETER).name)
    for entry in Path(os.__file__).parent.iterdir():
        machine.symlink((root / SITE).with_name(entry.name), entry)
    machine.put(root / "lib/python3/dist-packages/conda.pth", f"{root / SITE}\n")
    machine.put(
        root / "lib/python3/dist-packages/hooks.pth", f"import site; site.addsitedir('{root / SITE}')\n"
    )
    (root / SITE).mkdir()
    return Environment(root, root / SITE, root / "bin/python")


def add_package(machine: Machine, site: Path, calls: str, *flags: str | Path, name: str = "package") -> str:
    """Importing NAME.native calls a mock's function. Returns the module's file."""
    machine.put(f"{site}/{name}/__init__.py", "")
    module = library("extension.c", "native.abi3.so", f"-DCALLS={calls}", *flags)
    return mocks.install(machine, f"{site}/{name}", module)


def add_wheel(machine: Machine, site: Path, file: Path) -> str:
    """Puts a library where NVIDIA's wheels do."""
    name = file.name.removeprefix("lib").partition(".")[0].lower()
    return mocks.install(machine, f"{site}/nvidia/{name}/lib", file)


def activating(machine: Machine) -> dict[str, str]:
    """The variable with which every Python calls cudashim.activate() as it starts."""
    folder = machine.work / "activating"
    machine.put(folder / "sitecustomize.py", "import cudashim; cudashim.activate()\n")
    for part in (*REPOSITORY.glob("python/cudashim/*.py"), *prefix().iterdir()):
        machine.symlink(folder / "cudashim" / part.name, part)
    return {"PYTHONPATH": ":".join(filter(None, (str(folder), machine.env.get("PYTHONPATH"))))}
