"""Written by `cudashim bundle`: loads NVIDIA's libraries for the code that would miss them.

The loader gives a library that is loaded already to whoever asks for its name. A package gets a library only
once one of its files has failed to load, so whatever it can find by itself goes first. What compiled code
opens cannot be watched, and is loaded at the import instead, while the package is as it was bundled.
This runs at every start, so it imports little.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

HERE = os.fsencode(os.path.dirname(__file__))
packages: dict[str, Cure] = {}
names: dict[str, Cure] = {}
imported: list[str] = []
loading: list[bytes] = []


def stamp(path: bytes) -> int:
    try:
        with open(path, "rb") as file:
            first_page = int.from_bytes(file.read(4096), "big")
            return 1 + first_page % (2**55 - 55) + os.fstat(file.fileno()).st_size
    except OSError:
        return 0


def try_to_open(path: bytes, mode: int) -> bool:
    loading.append(path)
    try:
        import ctypes

        ctypes.CDLL(os.fsdecode(path), mode)
    except (ImportError, OSError):
        # If the package still needs the library, it says so itself.
        return False
    finally:
        loading.remove(path)
    return True


def is_loaded(name: bytes) -> bool:
    return hasattr(os, "RTLD_NOLOAD") and try_to_open(name, os.RTLD_NOLOAD)


class Cure:
    """What to load for one package, or for one name that is given to ctypes."""

    def __init__(self) -> None:
        self.loads: list[tuple[bytes, bytes, bool, bool]] = []
        self.watched: list[tuple[bytes, int]] = []
        self.singles: list[bytes] = []

    def always(self, path: bytes, soname: bytes) -> None:
        self.loads.append((path, soname, True, False))

    def when_needed(self, path: bytes, soname: bytes) -> None:
        self.loads.append((path, soname, False, False))

    def when_missed(self, path: bytes, soname: bytes) -> None:
        self.when_needed(path, soname)
        self.singles.append(soname)

    def globally_when_needed(self, path: bytes, soname: bytes) -> None:
        self.loads.append((path, soname, False, True))

    def early_while(self, path: bytes, expected: int) -> None:
        self.watched.append((path, expected))

    def is_early(self) -> bool:
        return bool(self.watched) and all(
            stamp(os.path.join(HERE, path)) == was for path, was in self.watched
        )

    def name_for(self, asked: Any) -> Any:
        """A loaded library answers to its SONAME alone, which a name with no version is not."""
        soname = self.loads[-1][1]
        return os.fsdecode(soname) if soname != os.fsencode(asked) and is_loaded(soname) else asked

    def apply(self, is_needed: bool, missed: bytes = b"") -> bool:
        """Returns whether anything was loaded. `missed` is what the loader asks for, if it says."""
        if missed and all(load[1] != missed for load in self.loads):
            return False
        has_loaded = False
        for path, soname, always, is_global in self.loads:
            if missed and soname != missed and soname in self.singles:
                continue
            if (always or is_needed) and (is_global or not is_loaded(soname)):
                mode = getattr(os, "RTLD_GLOBAL" if is_global else "RTLD_LOCAL", 0)
                has_loaded |= try_to_open(os.path.join(HERE, path), mode)
        return has_loaded


def supply(path: str, error: str) -> bool:
    """For a file or a name that has failed to load. Returns whether to try again."""
    if path in names:
        return names[path].apply(is_needed=True)
    steps = {step.partition(".")[0] for step in os.path.abspath(path).split(os.sep)}
    owners = [packages[name] for name in imported if name in steps]
    # A library of the environment's own is a package by itself.
    owners += [cure for name, cure in packages.items() if name == os.path.basename(path)]
    # A module that is loaded has failed in its own code, which must not run twice.
    if not owners or is_loaded(os.fsencode(path)):
        return False
    # The loader's message starts with a bare name only if it has found no such file.
    name = error.partition(": ")[0]
    missed = os.fsencode(name) if ".so" in name and "/" not in name else b""
    return sum(owner.apply(is_needed=True, missed=missed) for owner in owners) > 0


def watched(load: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps a function whose first argument is a path or a module's spec."""

    def load_with_cudashim(what: Any, *arguments: Any) -> Any:
        path = getattr(what, "origin", what)
        if loading or not isinstance(path, (str, bytes, os.PathLike)):
            return load(what, *arguments)
        path = os.fsdecode(path)
        if path in names:
            names[path].apply(is_needed=False)
            if names[path].loads[-1][2]:
                what = names[path].name_for(what)
        errors = []
        while True:
            try:
                return load(what, *arguments)
            except (ImportError, OSError) as error:
                has_supplied = str(error) not in errors and supply(path, str(error))
                tried, what = what, names[path].name_for(what) if path in names else what
                if not has_supplied and what is tried:
                    raise
                errors.append(str(error))

    return load_with_cudashim


def watching_ctypes(execute: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps a function that runs a compiled module, to reach ctypes before anyone has taken its functions."""

    def execute_with_cudashim(module: Any) -> Any:
        result = execute(module)
        if getattr(module, "__name__", "") == "_ctypes":
            wrap("_ctypes", watched, "dlopen", "LoadLibrary")
        return result

    return execute_with_cudashim


def wrap(module: str, wrapper: Callable[..., Any], *functions: str) -> None:
    found = sys.modules.get(module)
    for name in functions:
        if hasattr(found, name) and not getattr(found, name).__name__.endswith("_with_cudashim"):
            setattr(found, name, wrapper(getattr(found, name)))


class ImportWatcher:
    """Sees each import first, and leaves the finding to the others."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "_ctypes":
            wrap("_imp", watching_ctypes, "exec_dynamic", "exec_builtin")
        if name in packages and name not in imported:
            imported.append(name)
            wrap("_imp", watched, "create_dynamic")
            packages[name].apply(packages[name].is_early())


def for_package(name: bytes) -> Cure:
    return packages.setdefault(os.fsdecode(name), Cure())


def for_name(name: bytes) -> Cure:
    return names.setdefault(os.fsdecode(name), Cure())


sys.meta_path.insert(0, ImportWatcher())
wrap("_ctypes", watched, "dlopen", "LoadLibrary")
wrap("ctypes", watched, "_dlopen", "_LoadLibrary")
