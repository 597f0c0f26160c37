"""Bundles of earlier releases go on starting, and bundle and undo understand them for ever.

tests/bundles holds the text files that each release wrote. Never edit them. Their libraries are laid out
from mocks, so their hashes, which a manifest there gives as dashes, are worked out here.
"""

from __future__ import annotations

import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import REPOSITORY, library, mocks
from harness.bundles import (
    MANIFEST,
    TOOLKIT,
    bundle,
    changes_nothing_again,
    install_toolkit,
    link_program,
    ship,
    snapshot,
)
from harness.doctor import examine, paste
from harness.fixtures import rpath, runpath
from harness.mocks import CUSPARSE, DRIVER, JITLINK, NVTX, USES_JITLINK, install, listing
from harness.python import SITE, add_package, add_wheel, venv
from harness.samples import CANNOT_OPEN, answering, caller, leaf
from harness.ways import stand_in

FIXTURES = REPOSITORY / "tests/bundles"
SITE_THEN = "lib/python3.11/site-packages"
NO_HASH = 16 * "-"
HASHED = "libcublas-1a2b3c4d.so.12"
LINK_TARGETS = {HASHED: "../nvidia/cublas/lib/libcublas.so.12", f"cudashim-{NVTX}": NVTX}


@dataclass(frozen=True)
class Tree:
    root: Path
    plain: str  # what was started before it was bundled
    start: str
    arguments: tuple[str, ...]

    def assert_works(self, machine, start):
        assert Path(answering(machine.run(start, *self.arguments))).name.startswith(JITLINK)


def application(machine, start, *flags, steps=("cuInit", USES_JITLINK)):
    install_toolkit(machine)
    install(machine, "/usr/lib", mocks.driver())
    machine.symlink("/usr/lib/libcuda.so", DRIVER)
    root = machine.work / "app"
    link_program(machine, root / "bin/app", mocks.driver(), mocks.cusparse(12, 4), listing(*steps), *flags)
    return Tree(root, "bin/app", start, steps)


def in_place(machine):
    return application(machine, "bin/app", rpath("$ORIGIN/../lib"))


def launcher(machine):
    return application(machine, "bin/app-cudashim")


def preload(machine):
    unlinked = caller("libranges.so", "nvtxRangePop")
    install(machine, machine.work / "app/bin", unlinked)
    steps = ("work", "cuInit", USES_JITLINK)
    return application(machine, "bin/app-cudashim", unlinked, rpath("$ORIGIN"), steps=steps)


def python(machine):
    """It has a toolkit's libraries, a stand-in, a hashed name and a wheel that ctypes opens."""
    install_toolkit(machine)
    environment = venv(machine)
    site = environment.site
    add_package(machine, site, USES_JITLINK, mocks.cusparse(12, 4))
    add_package(machine, site, "nvtxRangePop", mocks.mock(NVTX, functions=("nvtxRangePop",)), name="ranges")
    hashed = library("mock.c", HASHED, listing("respond"))
    add_package(machine, site, "respond", hashed, runpath("$ORIGIN"), name="hashed")
    add_wheel(machine, site, leaf("libcublas.so.12"))
    add_wheel(machine, site, leaf("libnccl.so.2"))
    code = "import ctypes; ctypes.CDLL('libnccl.so.2'); import hashed.native, ranges.native, package.native"
    return Tree(environment.root, "bin/python", "bin/python", ("-B", "-c", code))


def fnv1a(content):
    value = 0xCBF29CE484222325
    for byte in content:
        value = (value ^ byte) * 0x100000001B3 % (1 << 64)
    return f"{value:016x}"


def binary_called(name):
    copies = {CUSPARSE: mocks.cusparse(12, 4), JITLINK: mocks.jitlink(12, 4)}
    return copies.get(name) or stand_in(name)


@pytest.fixture(params=["first-release", "second-release"])
def release(request):
    return FIXTURES / request.param


def lay_out(machine, release, set_up):
    """Returns the bundled tree, and a snapshot from before it was bundled."""
    tree, texts = set_up(machine), release / set_up.__name__
    machine.run(tree.root / tree.plain, *tree.arguments).fails_with(CANNOT_OPEN)
    before = snapshot(tree.root)
    manifest = ""
    for line in (texts / MANIFEST).read_text().replace(SITE_THEN, SITE).splitlines(keepends=True):
        kind, path = line.split()[0], tree.root / line.split()[-1]
        if kind == "directory":
            path.mkdir()
        elif kind == "link":
            machine.symlink(path, LINK_TARGETS[path.name])
        elif kind == "file":
            source = binary_called(path.name) if NO_HASH in line else texts / f"{path.name}.txt"
            machine.put(path, source.read_bytes())
            path.chmod(0o644 if path.suffix in (".py", ".pth") else 0o755)
        manifest += line.replace(NO_HASH, fnv1a(path.read_bytes())) if NO_HASH in line else line
    machine.put(tree.root / MANIFEST, manifest)
    tree.assert_works(machine, tree.root / tree.start)
    return tree, before


every_bundle = pytest.mark.parametrize("set_up", [in_place, launcher, preload, python])
every_application = pytest.mark.parametrize("set_up", [in_place, launcher, preload])


@every_bundle
def test_undo_restores_the_tree(machine, release, set_up):
    tree, before = lay_out(machine, release, set_up)
    assert machine.cudashim("bundle", "--undo", tree.root).ok().stderr == ""
    assert snapshot(tree.root) == before


@every_bundle
def test_bundling_again_leaves_what_a_first_bundle_would(machine, release, set_up):
    tree, before = lay_out(machine, release, set_up)
    start = bundle(machine, tree.root)
    assert start == tree.root / tree.start
    tree.assert_works(machine, start)
    changes_nothing_again(machine, tree.root, tree.root, start)
    renewed = snapshot(tree.root)
    machine.cudashim("bundle", "--undo", tree.root).ok()
    assert snapshot(tree.root) == before
    bundle(machine, tree.root)
    # The places that an old hook led to are remembered.
    differing = dict.fromkeys([MANIFEST, f"{SITE}/_cudashim/variables.txt"])
    assert snapshot(tree.root) | differing == renewed | differing


@every_application
def test_bundling_again_without_the_toolkit_keeps_the_copies(machine, release, set_up):
    tree, _ = lay_out(machine, release, set_up)
    shutil.rmtree(machine.outside(TOOLKIT))
    start = Path(machine.cudashim("bundle", "--gpu-optional", tree.root).ok().lines[-1]).relative_to(
        tree.root
    )
    other, moved = ship(machine, tree.root)
    tree.assert_works(other, moved / start)


@every_bundle
def test_doctor_finds_no_problem_and_vouches_only_for_what_it_can_examine(machine, release, set_up):
    tree, _ = lay_out(machine, release, set_up)
    for path in (tree.root, tree.root / tree.start):
        report = examine(machine, path)
        assert report["verdict"] == ("healthy" if set_up is in_place else "not-verified")
        assert JITLINK in [library["name"] for library in report["libraries"]]


def follow_doctors_advice(machine, path):
    report = examine(machine, path)
    assert report["verdict"] == "not-verified" and "an earlier cudashim" in report["unknown"][0]
    start = paste(machine, report["next"][0]).ok().lines[-1]
    assert examine(machine, path)["verdict"] == "healthy"
    return start


@pytest.mark.parametrize("set_up", [launcher, preload])
def test_a_launcher_that_has_lost_a_file_is_bundled_again(machine, release, set_up):
    tree, _ = lay_out(machine, release, set_up)
    next(tree.root.rglob(JITLINK)).unlink()
    machine.run(tree.root / tree.start).fails_with(CANNOT_OPEN)
    tree.assert_works(machine, follow_doctors_advice(machine, tree.root / tree.start))


def test_bundling_again_finds_what_only_the_old_hook_knew_of(machine, release):
    tree, _ = lay_out(machine, release, python)
    hook = tree.root / SITE / "_cudashim/__init__.py"
    old = hook.read_bytes()
    hook.write_bytes(old.replace(TOOLKIT.encode(), b"/apps/cuda/lib64"))
    manifest = tree.root / MANIFEST
    manifest.write_text(manifest.read_text().replace(fnv1a(old), fnv1a(hook.read_bytes())))
    machine.outside(TOOLKIT).rename(machine.outside("/apps/cuda/lib64"))
    tree.assert_works(machine, tree.root / tree.start)
    tree.assert_works(machine, follow_doctors_advice(machine, tree.root))


def test_a_hook_whose_toolkit_has_moved_is_bundled_again(machine, release):
    tree, _ = lay_out(machine, release, python)
    machine.outside(TOOLKIT).rename(machine.outside("/usr/local/cuda-12.6/lib64"))
    machine.run(tree.root / tree.start, *tree.arguments).fails_with(CANNOT_OPEN)
    tree.assert_works(machine, follow_doctors_advice(machine, tree.root))
