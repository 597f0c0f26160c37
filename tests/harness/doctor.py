"""Asking doctor, and following its advice."""

from __future__ import annotations

import json
from pathlib import Path

from .machine import Machine, Result
from .paths import prefix

STATUSES = {"healthy": 0, "no-cuda": 0, "problems": 1, "not-verified": 3}


def check_verdict(report: dict, status: int) -> None:
    assert status == STATUSES[report["verdict"]], report
    assert (status == 1) == bool(report["problems"]), report
    assert status == 1 or (status == 3) == bool(report["unknown"]), report
    assert len(report["next"]) == len(report["unknown"]) and all(report["next"]), report


def examine(machine: Machine, *paths: str | Path, **options) -> dict:
    """The JSON report, after checking its shape and that the exit status agrees with it."""
    result = machine.cudashim("doctor", "--json", *paths, **options)
    assert result.status in STATUSES.values() and not result.stderr, result
    # Encoding fails if a byte was not UTF-8.
    report = json.loads(result.stdout.encode())
    check_verdict(report, result.status)
    for library in report["libraries"]:
        assert all(library[key] for key in ("name", "path", "origin")), library
    for problem in report["problems"]:
        assert set(problem) == {"kind", "library", "needed_by", "detail", "fix"}
        assert all(problem[key] for key in ("kind", "detail", "fix")), problem
    return report


def watch(machine: Machine, *command: str | Path, **options) -> dict:
    """The same for a real start, with what that printed as "output"."""
    result = machine.cudashim("doctor", "--json", "--run", "--", *command, **options)
    report = json.loads(result.stdout)
    check_verdict(report, result.status)
    return {**report, "output": result.stderr}


def only_problem(machine: Machine, *paths: str | Path, **options) -> dict:
    problems = examine(machine, *paths, **options)["problems"]
    assert len(problems) == 1, problems
    return problems[0]


def paste(machine: Machine, line: str, *arguments: str | Path, **options) -> Result:
    """Gives a line to sh, with cudashim on PATH. The arguments are its "$@"."""
    env = {"PATH": f"{prefix()}/bin:{machine.env['PATH']}"}
    return machine.run("sh", "-c", line, "sh", *arguments, env=env, **options)
