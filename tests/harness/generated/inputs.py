"""Generates what cudashim is asked about: a program, a folder of programs, or a Python environment."""

from __future__ import annotations

import dataclasses
import os
import sys

from . import libraries
from .layout import ELSEWHERE, INPUT_ROOT, Layout, Link, Thing
from .libraries import Need, Release
from .machines import Installer, generate_machine
from .template import Mock

SITE = "{}/lib/python{}.{}/site-packages".format(INPUT_ROOT, *sys.version_info)
PLUG_IN = f"{INPUT_ROOT}/lib/plugins/libeffect.so"
# Loads the plug-in with no library or run path of its own.
PLAIN_HOST = f"{ELSEWHERE}/host"
LINKED = ("cudart", "cudart", "cublas", "cusparse", "cusparse", "nvJitLink", "nvToolsExt", "cuda")


def _cuda_needs(installer: Installer, release: Release, most: int) -> tuple[Need, ...]:
    stems = dict.fromkeys(installer.chance.sample(LINKED, installer.chance.randint(1, most)))
    return tuple(
        Need(libraries.soname(stem, release[0]), installer.chance.choice(libraries.exports(stem, release)))
        for stem in stems
    )


def _run_path(installer: Installer, own: list[str], required: list[str]) -> tuple[str, ...]:
    directories = required + [entry for entry in own if installer.happens(0.7) and entry not in required]
    directories += installer.some_directories(2) if installer.happens(0.45) else []
    installer.chance.shuffle(directories)
    return installer.run_path(directories)


def _own_library(installer: Installer, path: str, release: Release, searches: list[str]) -> Mock:
    """A library that is not NVIDIA's, between a program and those that are."""
    needs, run_path = _cuda_needs(installer, release, 2), _run_path(installer, searches, [])
    mock = Mock("own", os.path.basename(path), needs, run_path, installer.label("own", release))
    if not installer.happens(installer.fault_rate):
        installer.layout.files[path] = mock
    return mock


def _user(
    installer: Installer, file: str, role: str, release: Release, run_path, own: Mock | None
) -> list[Need]:
    """Adds a program, plug-in or module. Returns what it needs of NVIDIA's, directly or not."""
    direct = () if own and installer.happens(0.3) else _cuda_needs(installer, release, 3)
    needs = [*direct, *([Need(own.soname, "own_function")] if own else [])]
    installer.chance.shuffle(needs)
    label = installer.label("own", release) if role == "plug-in" else ""
    installer.layout.files[file] = Mock(role, "", tuple(needs), run_path, label)
    return [*direct, *(own.needs if own else ())]


def _stems(needs: list[Need]) -> frozenset[str]:
    return frozenset(libraries.with_dependencies({libraries.stem_of(need.soname) for need in needs}))


def _majors(needs: list[Need]) -> frozenset[int]:
    numbered = (need.soname for need in needs if libraries.stem_of(need.soname) in libraries.NUMBERED_AS_CUDA)
    return frozenset(int(name.rpartition(".")[2]) for name in numbered)


def _thing(name: str, start: str, file: str, needs: list[Need]) -> Thing:
    return Thing(name, start, file, _stems(needs), _majors(needs))


def _vendor(installer: Installer, directory: str, release: Release, needs: list[Need]) -> None:
    installer.libraries(directory, release, [stem for stem in libraries.TOOLKIT if stem in _stems(needs)])


def _plug_in(installer: Installer, own: Mock | None, needs_of_hosts: dict[str, list[Need]]) -> None:
    run_path = _run_path(installer, ["$ORIGIN/.."], ["$ORIGIN/.."] if own else [])
    needs = _user(installer, PLUG_IN, "plug-in", installer.release, run_path, own)
    installer.layout.files[PLAIN_HOST] = Mock("program")
    for host, its_needs in {PLAIN_HOST: [], **needs_of_hosts}.items():
        # Where one of the two leaves the major open, nothing tells cudashim that it must suit the other.
        majors = _majors(needs) & _majors(its_needs or needs)
        name = f"{os.path.basename(host)}+plug-in"
        installer.layout.things.append(
            Thing(name, host, PLUG_IN, _stems(its_needs + needs), majors, plug_in=True)
        )


def _application(installer: Installer, names: list[str], with_plug_in: bool) -> None:
    layout = installer.layout
    # Which program loads a plug-in is not written anywhere, so all of them must be able to.
    releases = [installer.release if with_plug_in else installer.users_release() for _ in names]
    own = None
    if installer.happens(0.4):
        own = _own_library(installer, f"{INPUT_ROOT}/lib/libcore.so", releases[0], ["$ORIGIN"])
    needs_of = {}
    for name, release in zip(names, releases):
        file = f"{INPUT_ROOT}/{installer.weighted({'bin': 5, 'libexec': 1})}/{name}"
        its_own = own if installer.happens(0.8 if release[0] == releases[0][0] else 0.1) else None
        lib = [installer.chance.choice(["$ORIGIN/../lib", "${ORIGIN}/../lib", f"{INPUT_ROOT}/lib"])]
        run_path = _run_path(installer, lib, lib if its_own and installer.happens(0.9) else [])
        needs_of[file] = _user(installer, file, "program", release, run_path, its_own)
        layout.things.append(_thing(name, file, file, needs_of[file]))
    if installer.happens(0.35):
        release = releases[0] if installer.happens(0.8) else installer.some_release()
        _vendor(installer, f"{INPUT_ROOT}/lib", release, next(iter(needs_of.values())))
    if with_plug_in:
        _plug_in(installer, own if installer.happens(0.3) else None, needs_of)


def _program(installer: Installer) -> str:
    _application(installer, ["app"], with_plug_in=False)
    (thing,) = installer.layout.things
    if not installer.happens(0.2):
        return thing.file
    link = f"{INPUT_ROOT}/links/to/app"
    installer.layout.files[link] = Link(thing.file)
    installer.layout.things = [dataclasses.replace(thing, start=link)]
    return link


def _folder(installer: Installer) -> str:
    _application(
        installer, ["first", "second", "third"][: installer.chance.randint(2, 3)], installer.happens(0.35)
    )
    return INPUT_ROOT


def _wheel_directory(stem: str, release: Release) -> str:
    package = {"cudart": "cuda_runtime", "cublasLt": "cublas", "nvToolsExt": "nvtx"}.get(stem, stem.lower())
    return f"nvidia/{'cu13' if release[0] == 13 else package}/lib"


def _wheels(installer: Installer, stems: set[str]) -> None:
    release = installer.some_release()
    for stem in sorted(stems - {"cuda"}):
        searches = ["$ORIGIN"]
        if stem == "cusparse" and installer.happens(0.7):
            searches += [f"$ORIGIN/../../../{_wheel_directory('nvJitLink', release)}"]
        installer.library(
            f"{SITE}/{_wheel_directory(stem, release)}", stem, release, searches, versioned=False
        )


def _package(installer: Installer, name: str, python: str) -> Thing:
    release, file = installer.users_release(), f"{SITE}/{name}/native.abi3.so"
    wheels = {f"$ORIGIN/../{_wheel_directory(stem, release)}" for stem in libraries.TOOLKIT}
    searches = sorted(wheels) if installer.happens(0.7) else []
    own = None
    if installer.happens(0.3):
        own = _own_library(installer, f"{SITE}/{name}/lib{name}.so", release, searches)
    vendors = installer.happens(0.15)
    required = ["$ORIGIN"] * bool(own) + [f"$ORIGIN/../{name}.libs"] * vendors
    needs = _user(installer, file, "module", release, _run_path(installer, searches, required), own)
    if vendors:
        _vendor(installer, f"{SITE}/{name}.libs", release, needs)
    installer.layout.files[f"{SITE}/{name}/__init__.py"] = ""
    return _thing(name, python, file, needs)


def _venv(installer: Installer) -> str:
    layout, python = installer.layout, f"{INPUT_ROOT}/bin/python"
    layout.files[python] = Link(sys.executable)
    layout.files[f"{INPUT_ROOT}/pyvenv.cfg"] = (
        f"home = {os.path.dirname(sys.executable)}\ninclude-system-site-packages = false\n"
    )
    names = ["alpha", "beta", "gamma"][: installer.chance.randint(1, 3)]
    layout.things = [_package(installer, name, python) for name in names]
    if installer.happens(0.7):
        _wheels(installer, set().union(*(thing.stems for thing in layout.things)))
    layout.things.append(Thing("python", python, os.path.realpath(sys.executable)))
    return INPUT_ROOT


def _names_to_try(installer: Installer) -> tuple[str, ...]:
    """One version, the link name, or a probe of two versions."""
    stem, major = installer.chance.choice(["cudart", "cublas", "nvJitLink"]), installer.users_release()[0]
    own, other = libraries.soname(stem, major), libraries.soname(stem, 25 - major)
    names = installer.chance.choice([[own], [own], [f"lib{stem}.so"], [own, other], [other, own]])
    return (libraries.exports(stem, (major, 1))[0], *names)


def _users(layout: Layout) -> list[str]:
    return [file for file in dict.fromkeys(thing.file for thing in layout.things) if file in layout.files]


def _add_names_to_try(installer: Installer) -> None:
    files = installer.layout.files
    for file in _users(installer.layout):
        if installer.happens(0.6):
            files[file] = dataclasses.replace(files[file], tries=_names_to_try(installer))


def _add_pairs(installer: Installer) -> None:
    layout = installer.layout
    one, other = (thing.name for thing in installer.chance.sample(layout.things[:-1], 2))
    names = (f"{one}+{other}", f"{other}+{one}", f"{one}&{other}")
    layout.pairs = [Thing(name, layout.things[0].start, "") for name in names]


def _add_upgrade(installer: Installer) -> None:
    """One file is built again for any release, and may bring its libraries. A toolkit may come or go."""
    layout = installer.layout
    before = dict(layout.files)
    file, release = installer.chance.choice(_users(layout)), installer.chance.choice(libraries.RELEASES)
    old, own = layout.files[file], f"{os.path.dirname(file)}/upgraded"
    needs = _cuda_needs(installer, release, 3)
    brings = installer.happens(0.4)
    run_path = installer.run_path(["$ORIGIN/upgraded"]) if brings else old.run_path
    layout.files[file] = dataclasses.replace(old, needs=needs, run_path=run_path)
    if brings:
        _vendor(installer, own, release, list(needs))
    elif installer.happens(0.6):
        installer.libraries("/usr/local/cuda-{}.{}.9/lib64".format(*release), release)
    layout.upgrade = {path: entry for path, entry in layout.files.items() if before.get(path) != entry}
    if installer.installed and installer.happens(0.3):
        retired = "/usr/local/cuda-{}.{}/".format(*installer.installed[0])
        layout.upgrade |= {path: None for path in before if path.startswith(retired)}
    layout.files = before


def generate(seed: int) -> Layout:
    installer = Installer(seed)
    generate_machine(installer)
    layout = installer.layout
    layout.kind = installer.weighted({"program": 4, "folder": 3, "venv": 3})
    layout.path = {"program": _program, "folder": _folder, "venv": _venv}[layout.kind](installer)
    if installer.happens(0.4):
        _add_names_to_try(installer)
    if layout.kind == "venv" and len(layout.things) > 2:
        _add_pairs(installer)
    if installer.happens(0.4):
        _add_upgrade(installer)
    return layout
