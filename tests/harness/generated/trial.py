"""Everything that is done on one generated machine, each at most once. The checks only judge the results."""

from __future__ import annotations

import functools
import json
import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from .inputs import PLAIN_HOST
from .layout import INPUT_ROOT, Layout, Thing
from .shell import Outcomes, Shell

LAUNCHER = "-cudashim"


@dataclass
class Bundle:
    """`launched` is through the printed path or a launcher, where there is one."""

    line: str
    status: int
    direct: Outcomes
    launched: Outcomes
    needs_only_driver: set[Thing]
    report: dict | None = None
    second_output: str = ""
    left_by_undo: tuple[str, ...] = ()


def _tree() -> set[tuple]:
    found = set()
    for directory, folders, files in os.walk(INPUT_ROOT):
        for path in (f"{directory}/{name}" for name in folders + files):
            status = os.lstat(path)
            is_file = not os.path.islink(path) and not os.path.isdir(path)
            content = Path(path).read_bytes() if is_file else os.path.islink(path) and os.readlink(path)
            found.add((path, status.st_mode, content))
    return found


def launch_path(thing: Thing, printed: str) -> str:
    if (
        os.path.basename(printed).removesuffix(LAUNCHER) == os.path.basename(thing.start)
        and printed[0] == "/"
    ):
        return printed
    launcher = os.path.realpath(thing.start) + LAUNCHER
    return launcher if os.path.exists(launcher) else thing.start


class Trial:
    def __init__(self, layout: Layout, prefix: str, spare_driver: str) -> None:
        self.layout = layout
        self.shell = Shell(layout, prefix)
        self._spare_driver = spare_driver
        self._starts = {thing: thing.start for thing in layout.things}
        self._pasted: dict[str, Outcomes] = {}
        self.bundles: dict[str, Bundle] = {}

        self.plain = self.shell.start("plain", self._starts.items())
        assert all(outcome.was_tried for outcome in self.plain.values()), self.shell.transcript
        self.needs_only_driver = self._needing_only_driver(self.plain, self._starts)
        doctor = self.shell.cudashim("doctor", "--json", layout.path)
        self.doctor_status = doctor.returncode
        self.report = json.loads(doctor.stdout) if doctor.returncode in (0, 1, 3) else None

    def _needing_only_driver(self, outcomes: Outcomes, starts: dict[Thing, str]) -> set[Thing]:
        """The hosts of a plug-in that would work if this machine had a driver."""
        lacking = [
            (thing, starts[thing])
            for thing, outcome in outcomes.items()
            if thing.plug_in and outcome.misses_absent_driver
        ]
        if not lacking:
            return set()
        supply = f"export LD_LIBRARY_PATH=${{LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}}{self._spare_driver}"
        supplied = self.shell.start("with a driver", lacking, supply)
        return {thing for thing, outcome in supplied.items() if not outcome.link_fault}

    @functools.cached_property
    def under_run(self) -> Outcomes:
        return self.shell.start("run", ((thing, f"cudashim run {thing.start}") for thing in self._starts))

    def after_run_line(self, line: str) -> Outcomes:
        """Of the things that the line starts."""
        start = shlex.split(line)[-1]
        things = [thing for thing in self._starts if start in (thing.start, os.path.realpath(thing.start))]
        if all(line == f"cudashim run {thing.start}" for thing in things):
            return {thing: self.under_run[thing] for thing in things}
        return self.shell.start(line, ((thing, line) for thing in things))

    def after_env_line(self, line: str) -> Outcomes:
        if line not in self._pasted:
            self._pasted[line] = self.shell.start(line, self._starts.items(), line)
        return self._pasted[line]

    def after_bundle_line(self, line: str) -> Bundle:
        """The bundle is undone before this returns."""
        if line not in self.bundles:
            before = _tree()
            bundle = self.bundles[line] = self._bundle(line, before)
            self.shell.cudashim("bundle", "--undo", shlex.split(line)[-1])
            bundle.left_by_undo = tuple(sorted({path for path, *_ in _tree() ^ before}))
        return self.bundles[line]

    def _bundle(self, line: str, before: set[tuple]) -> Bundle:
        done = self.shell.paste(line)
        printed = done.stdout.rstrip("\n").rpartition("\n")[2]
        starts = {thing: launch_path(thing, printed) for thing in self._starts}
        direct = self.plain if _tree() == before else self.shell.start("bundled", self._starts.items())
        changed = [(thing, start) for thing, start in starts.items() if start != thing.start]
        launched = {**direct, **(self.shell.start("bundled, launched", changed) if changed else {})}
        bundle = Bundle(line, done.returncode, direct, launched, self._needing_only_driver(launched, starts))
        if bundle.status == 0:
            # A program that was given a launcher is as it was when it is started by itself.
            examined = starts[self.layout.things[0]] if self.layout.kind == "program" else self.layout.path
            bundle.report = json.loads(
                self.shell.cudashim("doctor", "--json", examined, note="  # bundled").stdout
            )
            bundle.second_output = self.shell.cudashim(*shlex.split(line)[1:], note="  # again").stdout
        return bundle

    def hosts_that_count(self, outcomes: Outcomes) -> list[Thing]:
        """The plug-in in each host that works without it. Nothing tells cudashim which is the true one."""
        working = {thing.start for thing in outcomes if not thing.plug_in and not outcomes[thing].link_fault}
        return [thing for thing in outcomes if thing.plug_in and thing.start in {PLAIN_HOST, *working}]

    @functools.cached_property
    def strays(self) -> list[str]:
        """Libraries in a folder or environment that nothing mapped. cudashim may still examine them."""
        mapped = set().union(*(outcome.mapped for outcome in self.plain.values()))
        return [
            path
            for path in self.layout.files
            if self.layout.kind != "program" and path.startswith(INPUT_ROOT)
            if os.path.basename(path).startswith("lib") and os.path.realpath(path) not in mapped
        ]
