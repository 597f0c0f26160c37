"""A generated machine and the input on it: as values, and as files."""

from __future__ import annotations

import contextlib
import glob
import os
import platform
import shutil
import struct
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass, field

from . import libraries
from .template import Mock, build

DEFAULT_DIRECTORIES = (f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}", "/usr/lib")
INPUT_ROOT = "/srv/job"
HOME = "/srv/home"
ELSEWHERE = "/srv/elsewhere"
CACHE = "/etc/ld.so.cache"
CACHE_FLAGS = {"x86_64": 0x0303, "aarch64": 0x0A03}


@dataclass(frozen=True)
class Link:
    target: str

    def __str__(self) -> str:
        return f"-> {self.target}"


@dataclass(frozen=True)
class Thing:
    """What can be started: a program, a program with the plug-in, a package, or the bare interpreter.

    `stems` name all the NVIDIA libraries that it loads, and `majors` are those that it is tied to.
    """

    name: str
    start: str
    file: str
    stems: frozenset[str] = frozenset()
    majors: frozenset[int] = frozenset()
    plug_in: bool = False


@dataclass
class Layout:
    """`kind` is "program", "folder" or "venv", and `path` is what cudashim is given.

    `pairs` import two packages in one process: one after the other ("a+b"), or from two threads ("a&b").
    `upgrade` has the files that are written, or removed if None, after a bundle was made.
    """

    kind: str = ""
    path: str = ""
    things: list[Thing] = field(default_factory=list)
    files: dict[str, Mock | Link | str] = field(default_factory=dict)
    cached: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    has_driver: bool = False
    pairs: list[Thing] = field(default_factory=list)
    upgrade: dict[str, Mock | Link | None] = field(default_factory=dict)

    @property
    def stems_tried(self) -> set[str]:
        """Of the libraries that some code opens by name, and of those that these need."""
        mocks = (entry for entry in self.files.values() if isinstance(entry, Mock))
        return libraries.with_dependencies({libraries.stem_of(mock.tries[1]) for mock in mocks if mock.tries})

    def __str__(self) -> str:
        lines = [f"{self.kind} {self.path}", *(f"{name}={value}" for name, value in self.variables.items())]
        lines += [f"ld.so.cache: {' '.join(self.cached)}"] if self.cached else []
        shown = None
        for directory, name in sorted(os.path.split(path) for path in self.files):
            entry = self.files[f"{directory}/{name}"]
            if not isinstance(entry, str):
                lines += [f"{directory}/"] * (directory != shown) + [f"    {name}  {entry}"]
                shown = directory
        return "\n".join([*lines, *(f"upgrade: {path}  {entry}" for path, entry in self.upgrade.items())])


def _cache(directories: list[str]) -> bytes:
    """As ldconfig wrote it before any file was damaged. ldconfig itself would take most of a seed's time."""
    sonames = {
        libraries.soname(stem, major) for stem in libraries.FUNCTIONS for major, _ in libraries.RELEASES
    }
    rows = [
        (name, f"{directory}/{name}")
        for name in sorted(sonames, reverse=True)
        for directory in directories
        if os.path.lexists(f"{directory}/{name}")
    ]
    header, entry = struct.Struct("<20sII20x"), struct.Struct("<III12x")
    entries, strings = b"", b""
    for name, path in rows:
        at = header.size + entry.size * len(rows) + len(strings)
        entries += entry.pack(CACHE_FLAGS[platform.machine()], at + len(path) - len(name), at)
        strings += path.encode() + b"\0"
    return header.pack(b"glibc-ld.so.cache1.1", len(rows), len(strings)) + entries + strings


def _write(path: str, content: bytes) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o755)
    os.write(descriptor, content)
    os.close(descriptor)


def write_files(files: dict, templates: dict[str, bytes]) -> None:
    for directory in set(map(os.path.dirname, files)):
        os.makedirs(directory, exist_ok=True)
    for path, entry in files.items():
        if os.path.lexists(path):
            os.unlink(path)
        if isinstance(entry, Link):
            os.symlink(entry.target, path)
        elif isinstance(entry, str):
            _write(path, entry.encode())
        elif entry:
            _write(path, templates["stub"] if entry.role == "stub" else build(templates[entry.role], entry))


@contextlib.contextmanager
def laid_out(layout: Layout, templates: dict[str, bytes]) -> Iterator[None]:
    """Writes to the root directory, so it is for the simulated machine alone."""
    assert os.path.isdir("/.host"), "not in a simulated machine"
    for directory in (HOME, ELSEWHERE):
        os.makedirs(directory)
    write_files(layout.files, templates)
    if layout.cached:
        _write(CACHE, _cache(layout.cached))
    yield
    for path in [*layout.files, CACHE] if layout.cached else layout.files:
        if os.path.dirname(path) in (*DEFAULT_DIRECTORIES, "/etc", "/usr/local"):
            os.unlink(path)
    for directory in (INPUT_ROOT, HOME, ELSEWHERE, *glob.glob("/usr/local/*")):
        shutil.rmtree(directory)
