"""An application's bundle after upgrades, edits and losses; and the programs of one folder."""

import os
import shutil

import pytest
from harness import mocks
from harness.bundles import MANIFEST, TOOLKIT, bundle, changes_nothing_again, link_program, ship, snapshot
from harness.doctor import examine, only_problem, paste
from harness.fixtures import rpath, runpath
from harness.mocks import install, listing
from harness.samples import (
    CANNOT_OPEN,
    CUDART,
    MALLOC,
    MALLOC_ASYNC,
    answering,
    caller,
    cudart,
    cudart_program,
    leaf,
    newer_cudart,
)

IN_PLACE, BY_LAUNCHER = runpath("$ORIGIN/../lib"), runpath("/nowhere")
either_way = pytest.mark.parametrize("reach", [IN_PLACE, BY_LAUNCHER], ids=["in place", "launcher"])


@pytest.fixture
def root(machine):
    return machine.work / "app"


def assert_runs_on_a_copy(machine, root, start, step=MALLOC):
    assert answering(machine.run(start, step)).startswith(f"{root}/")


def bundled(machine, root, reach=BY_LAUNCHER, *needs):
    install(machine, TOOLKIT, cudart())
    machine.run(cudart_program(machine, root / "bin/app", reach, *needs)).fails_with(CANNOT_OPEN)
    start = bundle(machine, root)
    assert_runs_on_a_copy(machine, root, start)
    return start


def upgrade(machine, root, reach):
    return link_program(machine, root / "bin/app", newer_cudart(), listing(MALLOC_ASYNC), reach)


def convert_to_crlf(*files):
    for file in files:
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))


def test_doctor_examines_a_program_through_its_launcher(machine, root):
    launcher = bundled(machine, root)
    shutil.rmtree(machine.outside(TOOLKIT))
    for path in (root, launcher):
        report = examine(machine, path)
        assert report["problems"] == []
        assert report["verdict"] == "healthy"
        (copy,) = (library["path"] for library in report["libraries"] if library["name"] == CUDART)
        assert copy.startswith(f"{root}/")
    assert launcher.name in machine.cudashim("doctor", "--verbose", root).ok().stdout


def crlf(root, launcher):
    convert_to_crlf(launcher, root / MANIFEST)


def lost_library(root, _):
    next(root.rglob(CUDART)).unlink()


def lost_directory(root, _):
    shutil.rmtree(next(root.rglob(CUDART)).parent)


def lost_command(root, _):
    (root / "_cudashim/cudashim").unlink()


@pytest.mark.parametrize("damage", [crlf, lost_command])
def test_a_damaged_launcher_is_a_problem_that_bundling_cures(machine, root, damage):
    launcher = bundled(machine, root)
    whole = snapshot(root)
    damage(root, launcher)
    assert machine.run(launcher, MALLOC).status == 127
    for path in (launcher, root):
        fix = only_problem(machine, path)["fix"]
        assert fix.startswith("cudashim bundle")
    assert paste(machine, fix).ok().lines[-1] == str(launcher)
    assert_runs_on_a_copy(machine, root, launcher)
    assert {**snapshot(root), MANIFEST: None} == {**whole, MANIFEST: None}


def cut_short(root, _):
    os.truncate(next(root.rglob(CUDART)), 2000)


@pytest.mark.parametrize("damage", [lost_library, lost_directory, cut_short])
def test_a_launcher_that_has_lost_its_copy_takes_the_machines(machine, root, damage):
    launcher = bundled(machine, root)
    damage(root, launcher)
    assert answering(machine.run(launcher, MALLOC)) == f"{TOOLKIT}/{CUDART}"
    assert examine(machine, launcher)["verdict"] == "healthy"
    assert_runs_on_a_copy(machine, root, bundle(machine, root))


def assert_bundling_again_is_as_a_first_time(machine, root):
    start = bundle(machine, root)
    changes_nothing_again(machine, root, root, start)
    renewed = snapshot(root)
    machine.cudashim("bundle", "--undo", root).ok()
    assert bundle(machine, root) == start
    assert {**snapshot(root), MANIFEST: None} == {**renewed, MANIFEST: None}
    return start


@either_way
def test_a_copy_is_renewed_when_the_toolkit_has_been_patched(machine, root, reach):
    bundled(machine, root, reach)
    install(machine, TOOLKIT, newer_cudart())
    assert_bundling_again_is_as_a_first_time(machine, root)
    assert [copy.read_bytes() for copy in root.rglob(CUDART)] == [newer_cudart().read_bytes()]


def test_a_copy_that_is_too_old_for_the_upgraded_program_is_renewed(machine, root):
    start = bundled(machine, root, IN_PLACE)
    install(machine, TOOLKIT, newer_cudart())
    upgrade(machine, root, IN_PLACE)
    machine.run(start, MALLOC_ASYNC).fails_with("undefined symbol")
    problem = only_problem(machine, root)
    assert "cudashim bundle" in problem["fix"] + problem["detail"]
    assert assert_bundling_again_is_as_a_first_time(machine, root) == start
    assert_runs_on_a_copy(machine, root, start, MALLOC_ASYNC)


def test_a_launcher_passes_over_a_copy_that_has_become_too_old(machine, root):
    launcher = bundled(machine, root)
    newer = install(machine, TOOLKIT, newer_cudart())
    upgrade(machine, root, BY_LAUNCHER)
    assert answering(machine.run(launcher, MALLOC_ASYNC)) == newer
    assert_runs_on_a_copy(
        machine, root, assert_bundling_again_is_as_a_first_time(machine, root), MALLOC_ASYNC
    )


@either_way
def test_a_copy_that_is_no_longer_needed_is_removed(machine, root, reach):
    cublas = leaf("libcublas.so.12")
    install(machine, TOOLKIT, cublas)
    bundled(machine, root, reach, cublas)
    assert list(root.rglob(cublas.name))
    cudart_program(machine, root / "bin/app", reach)
    assert_runs_on_a_copy(machine, root, assert_bundling_again_is_as_a_first_time(machine, root))
    assert not list(root.rglob(cublas.name))


@either_way
def test_nothing_is_left_for_a_program_that_has_dropped_cuda(machine, root, reach):
    bundled(machine, root, reach)
    app = link_program(machine, root / "bin/app", source="echo_input.c")
    assert bundle(machine, root) == app
    assert snapshot(root).keys() - {MANIFEST} == {"bin", "bin/app"}


@either_way
def test_a_copy_whose_source_has_gone_is_kept_while_another_is_added(machine, root, reach):
    bundled(machine, root, reach)
    machine.outside(f"{TOOLKIT}/{CUDART}").unlink()
    cublas = leaf("libcublas.so.12")
    install(machine, TOOLKIT, cublas)
    cudart_program(machine, root / "bin/app", reach, cublas)
    start = bundle(machine, root)
    for step in (MALLOC, "respond"):
        assert_runs_on_a_copy(machine, root, start, step)


def test_the_launcher_yields_to_an_upgraded_program_that_brings_its_own(machine, root):
    launcher = bundled(machine, root)
    own = install(machine, root / "lib", newer_cudart())
    app = upgrade(machine, root, IN_PLACE)
    assert answering(machine.run(app, MALLOC_ASYNC)) == own
    assert answering(machine.run(launcher, MALLOC_ASYNC)) == own


def test_the_launcher_yields_when_only_the_applications_library_was_upgraded(machine, root):
    install(machine, TOOLKIT, cudart())
    engine = caller("libengine.so", MALLOC, cudart())
    install(machine, root / "lib", engine)
    app = link_program(machine, root / "bin/app", engine, IN_PLACE)
    machine.run(app).fails_with(CANNOT_OPEN)
    launcher = bundle(machine, root)
    assert launcher != app
    own = install(machine, root / "lib/cuda", newer_cudart())
    install(machine, root / "lib", caller(engine.name, MALLOC_ASYNC, newer_cudart(), runpath("$ORIGIN/cuda")))
    assert answering(machine.run(app, "work")) == own
    assert answering(machine.run(launcher, "work")) == own


def test_the_launcher_still_cures_an_upgraded_program_that_needs_it(machine, root):
    launcher = bundled(machine, root)
    machine.run(cudart_program(machine, root / "bin/app", BY_LAUNCHER, "-g")).fails_with(CANNOT_OPEN)
    assert_runs_on_a_copy(machine, root, launcher)


def test_a_launcher_prefers_its_copy_to_a_toolkit_and_leaves_the_loaders_alone(machine, root):
    launcher = bundled(machine, root).relative_to(root)
    other, moved = ship(machine, root)
    # Copying gives every file a new time and inode.
    other.run("cp", "-R", moved, other.work / "copy").ok()
    install(other, TOOLKIT, cudart())
    assert_runs_on_a_copy(other, other.work / "copy", other.work / "copy" / launcher)
    systems = install(other, "/usr/lib", cudart())
    assert answering(other.run(moved / launcher, MALLOC)) == systems


def test_undo_quietly_leaves_a_directory_that_holds_the_vendors_files(machine, root):
    bundled(machine, root, IN_PLACE)
    machine.put(root / "lib/libvendor.so", "theirs")
    result = machine.cudashim("bundle", "--undo", root)
    assert (result.status, result.stderr) == (0, "")
    assert snapshot(root).keys() == {"bin", "bin/app", "lib", "lib/libvendor.so"}


@pytest.mark.parametrize("how", ["exec", "system"])
@pytest.mark.parametrize("parent_needs", ["another library", "no CUDA"])
def test_a_program_passes_the_cure_to_the_sibling_that_it_starts(machine, root, parent_needs, how):
    cublas = leaf("libcublas.so.12")
    _, real = (install(machine, TOOLKIT, file) for file in (cublas, cudart()))
    needs, sibling = ([], "../libexec/worker") if parent_needs == "no CUDA" else ([cublas], "worker")
    flags = (f'-DSIBLING="{sibling}"', *needs, *(["-DBY_SHELL"] if how == "system" else []))
    parent = link_program(machine, root / "bin/main", *flags, source="starts_sibling.c")
    cudart_program(machine, root / "bin" / sibling)
    machine.run(parent, MALLOC).fails_with(CANNOT_OPEN)
    assert answering(machine.run(parent, MALLOC, env={"LD_LIBRARY_PATH": TOOLKIT})) == real
    assert bundle(machine, root) == root / "bin/main-cudashim"
    other, moved = ship(machine, root)
    assert_runs_on_a_copy(other, moved, moved / "bin/main-cudashim")


@pytest.mark.parametrize("named", ["bin/old", "."])
def test_a_copy_for_one_program_does_not_reach_another_that_works(machine, root, named):
    """They share a run path, and the working one gets a newer release from further along."""
    install(machine, TOOLKIT, mocks.jitlink(12, 1))
    newer = install(machine, root / "vendor", mocks.jitlink(12, 4))
    calls = ("__nvJitLinkCreate_12_1", "__nvJitLinkCreate_12_4")
    old = link_program(machine, root / "bin/old", mocks.jitlink(12, 1), listing(calls[0]), IN_PLACE)
    reach = runpath("$ORIGIN/../lib:$ORIGIN/../vendor")
    working = link_program(machine, root / "bin/working", mocks.jitlink(12, 4), listing(calls[1]), reach)
    machine.run(old).fails_with(CANNOT_OPEN)
    assert answering(machine.run(working, calls[1])) == newer
    assert_runs_on_a_copy(machine, root, bundle(machine, root / named), calls[0])
    assert answering(machine.run(working, calls[1])) == newer


def test_bundling_one_program_keeps_the_bundle_of_another(machine, root):
    first = bundled(machine, root)
    cublas = leaf("libcublas.so.12")
    install(machine, TOOLKIT, cublas)
    second = link_program(machine, root / "bin/second", cublas)
    machine.run(second).fails_with(CANNOT_OPEN)
    assert_runs_on_a_copy(machine, root, bundle(machine, second), "respond")
    assert_runs_on_a_copy(machine, root, first)


def parent_of(machine, root, sibling):
    return link_program(machine, root / "bin/main", f'-DSIBLING="{sibling}"', source="starts_sibling.c")


def test_a_parents_launcher_yields_to_an_upgraded_sibling(machine, root):
    parent_of(machine, root, "app")
    install(machine, TOOLKIT, cudart())
    cudart_program(machine, root / "bin/app")
    bundle(machine, root)
    assert_runs_on_a_copy(machine, root, root / "bin/main-cudashim")
    own = install(machine, root / "vendor", newer_cudart())
    upgrade(machine, root, runpath("$ORIGIN/../vendor"))
    assert answering(machine.run(root / "bin/main-cudashim", MALLOC_ASYNC)) == own


def test_a_parents_launcher_leaves_a_working_sibling_its_copy(machine, root):
    parent = parent_of(machine, root, "app")
    own = install(machine, root / "vendor", newer_cudart())
    upgrade(machine, root, runpath("$ORIGIN/../vendor"))
    only_older = mocks.mock(CUDART, functions=(MALLOC, "cudaRetired"))
    install(machine, TOOLKIT, only_older)
    link_program(machine, root / "bin/broken", only_older, listing(MALLOC, "cudaRetired"))
    bundle(machine, root)
    for start in (parent, f"{parent}-cudashim"):
        assert answering(machine.run(start, MALLOC_ASYNC)) == own
    assert_runs_on_a_copy(machine, root, root / "bin/broken-cudashim")


def test_a_launcher_goes_on_serving_a_rebuilt_plug_in(machine, root):
    install(machine, TOOLKIT, cudart())
    host = link_program(machine, root / "bin/host")
    plug_in = install(machine, root / "plugins", caller("plugin.so", MALLOC, cudart()))
    launcher = bundle(machine, root)
    install(machine, root / "plugins", caller("plugin.so", MALLOC, cudart(), runpath("/nowhere")))
    machine.run(host, f"open:{plug_in}").fails_with(CANNOT_OPEN)
    assert answering(machine.run(launcher, f"open:{plug_in}", "work")).startswith(f"{root}/")
    assert examine(machine, root)["problems"] == []


def test_bundling_again_keeps_a_launcher_that_a_menu_may_point_at(machine, root):
    launcher = bundled(machine, root)
    cudart_program(machine, root / "bin/app", IN_PLACE)
    bundle(machine, root)
    assert_runs_on_a_copy(machine, root, launcher)
    assert_runs_on_a_copy(machine, root, root / "bin/app")


def test_bundling_a_copy_whose_links_were_followed_keeps_its_launchers(machine, root):
    cudart_program(machine, root / "bin/second")
    bundled(machine, root)
    copy = shutil.copytree(root, machine.work / "copy")
    bundle(machine, copy)
    for name in ("app", "second"):
        assert_runs_on_a_copy(machine, copy, copy / f"bin/{name}-cudashim")


def test_bundling_again_without_the_manifest_keeps_the_launcher(machine, root):
    launcher = bundled(machine, root)
    (root / MANIFEST).unlink()
    assert bundle(machine, root) == launcher
    assert_runs_on_a_copy(machine, root, launcher)


def test_a_launcher_that_is_not_executable_is_a_problem_that_bundling_cures(machine, root):
    launcher = bundled(machine, root)
    launcher.chmod(0o644)
    paste(machine, only_problem(machine, root)["fix"]).ok()
    assert_runs_on_a_copy(machine, root, launcher)


def test_doctor_does_not_prescribe_a_bundle_that_a_changed_file_would_stop(machine, root):
    launcher = bundled(machine, root)
    launcher.chmod(0o644)
    next(root.rglob(CUDART)).write_text("# the user's own notes\n")
    machine.cudashim("bundle", root).fails_with("in the way")
    assert not only_problem(machine, root)["fix"].startswith("cudashim bundle")


def test_undo_takes_a_launcher_at_any_depth(machine, root):
    install(machine, TOOLKIT, cudart())
    cudart_program(machine, root / "libexec/tools/worker")
    before = snapshot(root)
    machine.cudashim("bundle", "--undo", bundle(machine, root)).ok()
    assert snapshot(root) == before


def test_the_copy_that_an_application_reaches_through_its_own_script_stays_its_copy(machine, root):
    install(machine, TOOLKIT, cudart())
    own = install(machine, root / "lib", newer_cudart())
    app = cudart_program(machine, root / "libexec/app", rpath("$ORIGIN"))
    as_scripted = {"LD_LIBRARY_PATH": root / "lib"}
    assert answering(machine.run(app, MALLOC, env=as_scripted)) == own
    bundle(machine, root)
    assert os.path.realpath(answering(machine.run(app, MALLOC, env=as_scripted))) == own


@pytest.mark.parametrize("size", [0, 2000])
def test_a_copy_that_was_cut_short_is_renewed(machine, root, size):
    start = bundled(machine, root, IN_PLACE)
    os.truncate(next(root.rglob(CUDART)), size)
    assert machine.run(start, MALLOC).status != 0
    paste(machine, only_problem(machine, root)["fix"]).ok()
    assert_runs_on_a_copy(machine, root, start)


def test_a_launcher_whose_program_has_gone_is_a_problem(machine, root):
    launcher = bundled(machine, root)
    link_program(machine, root / "bin/other")
    (root / "bin/app").unlink()
    problem = only_problem(machine, root)
    assert (problem["kind"], problem["needed_by"]) == ("stale-bundle", str(launcher))
    paste(machine, problem["fix"]).ok()
    assert not launcher.exists()


def test_undoing_leaves_the_bundle_of_an_inner_folder(machine, root):
    install(machine, TOOLKIT, cudart())
    cudart_program(machine, root / "bin/app")
    inner = bundle(machine, cudart_program(machine, root / "libexec/worker"))
    before = snapshot(root)
    bundle(machine, root)
    machine.cudashim("bundle", "--undo", root).ok()
    assert snapshot(root) == before
    assert_runs_on_a_copy(machine, root, inner)


def test_a_link_to_the_folders_own_copy_stays(machine, root):
    install(machine, TOOLKIT, cudart())
    own = machine.put(root / "lib" / f"{CUDART}.8.1", newer_cudart())
    start = bundle(machine, cudart_program(machine, root / "bin/app", IN_PLACE))
    changes_nothing_again(machine, root, root, start)
    assert os.path.realpath(root / "lib" / CUDART) == own


def test_a_script_that_passes_a_launcher_by_is_warned_of(machine, root):
    install(machine, TOOLKIT, cudart())
    worker = cudart_program(machine, root / "libexec/worker")
    script = machine.put(root / "start.sh", f"#!/bin/sh\nexec '{worker}'\n")
    warning = machine.cudashim("bundle", root).ok().stderr
    assert script in warning and f"{worker}-cudashim" in warning
    machine.put(script, f"#!/bin/sh\nexec '{worker}-cudashim'\n")
    bundle(machine, root)
