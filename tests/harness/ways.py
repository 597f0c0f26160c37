"""One application, started without cudashim or in each of the four ways of using it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import pytest

from . import mocks
from .fixtures import program, rpath, runpath
from .machine import Machine, Result
from .paths import prefix
from .stand_ins import ANSWERS

FOLLOWER = "libcudashim-follow.so"
STAND_IN_WAYS = ("linked", "preloaded", "copied")
WAYS = (*STAND_IN_WAYS, "run")

every_way = pytest.mark.parametrize("way", WAYS)
every_stand_in_way = pytest.mark.parametrize("way", STAND_IN_WAYS)


def stand_in(soname: str) -> Path:
    return prefix() / "lib/cudashim" / soname


@dataclass(frozen=True)
class App:
    """A program, and how its author linked it."""

    needs: tuple[Path, ...] = ()
    flags: tuple[str, ...] = ()
    source: str = "client.c"
    rpath: str = "$ORIGIN"
    runpath: str = ""
    path: str = "/app/bin/app"

    def install(self, machine: Machine, linked_with: tuple[str, ...] = ()) -> str:
        needs = [stand_in(file.name) if file.name in linked_with else file for file in self.needs]
        ours = f"{prefix()}/lib/cudashim:" if linked_with else ""
        search = runpath(ours + self.runpath) if self.runpath else rpath(ours + self.rpath)
        # The needs of its libraries are not at hand, as on the machines that these tests simulate.
        flags = (*self.flags, *needs, search, "-Wl,--allow-shlib-undefined")
        return machine.put(self.path, program(self.source, *flags))

    def plain(self, machine: Machine, *steps: str, **options) -> Result:
        """Starts it without cudashim."""
        return machine.run(self.install(machine), *steps, **options)

    def run(self, machine: Machine, *steps: str, **options) -> Result:
        """Starts it under `cudashim run`."""
        return machine.cudashim("run", self.install(machine), *steps, **options)

    def start(self, machine: Machine, way: str, sonames: str, *steps: str, **options) -> Result:
        """Starts it in one of WAYS, with the stand-ins for a space-separated list of SONAMEs."""
        names = tuple(sonames.split())
        if way == "run":
            return self.run(machine, *steps, **options)
        if way == "linked":
            return machine.run(self.install(machine, linked_with=names), *steps, **options)
        if way == "preloaded":
            preload = {"LD_PRELOAD": ":".join(str(stand_in(name)) for name in names)}
            return self.plain(machine, *steps, env={**preload, **options.pop("env", {})}, **options)
        assert way == "copied"
        copies = [machine.put(Path(self.path).with_name(name), stand_in(name)) for name in names]
        result = self.plain(machine, *steps, **options)
        for copy in copies:
            machine.outside(copy).unlink()
        return result


def client(library: Path, *functions: str, **fields) -> App:
    """tests/programs/client.c, linked against a library and importing from it."""
    imports = mocks.listing(*(functions or (ANSWERS[library.name].function,)))
    return App(needs=(library,), flags=(imports,), **fields)


def loaded(result: Result, name: str = "") -> list[str]:
    """The files with this in their name that the program reported as loaded, the follower aside."""
    files = (path for path in result.every("loaded") if Path(path).name != FOLLOWER)
    return [path for path in files if name in Path(path).name]


def environment(result: Result) -> dict[str, str]:
    """What the client's `environment` step printed."""
    return dict(variable.split("=", 1) for variable in result.every("variable"))


def which(machine: Machine, *arguments: str | Path, **options) -> list[str]:
    """The files that `cudashim which` names, with links resolved."""
    paths = machine.cudashim("which", *arguments, **options).ok().lines
    return machine.run("realpath", "-e", *paths).ok().lines


def finders_choice(machine: Machine, app: App, soname: str, function: str = "", **options) -> str | None:
    """The file that a stand-in binds to, after checking that `cudashim which` names the same."""
    call = function or ANSWERS[soname].function
    bound = app.start(machine, "preloaded", soname, call, **options).ok()["from"]
    if not bound:
        answer = machine.cudashim("which", "--for", app.path, soname, **options)
        assert (answer.status, answer.stdout) == (1, ""), answer
        return None
    assert which(machine, "--for", app.path, soname, **options) == [bound]
    return bound
