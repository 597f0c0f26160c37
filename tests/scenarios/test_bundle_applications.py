"""`cudashim bundle` on prebuilt applications, which are then started on another machine."""

import shutil
from pathlib import Path

import pytest
from harness import mocks
from harness.bundles import (
    TOOLKIT,
    added_files,
    bundle,
    changes_nothing_again,
    install_toolkit,
    link_program,
    names_answering,
    ship,
    snapshot,
)
from harness.fixtures import rpath, runpath
from harness.mocks import CUSPARSE, DRIVER, JITLINK, NVTX, USES_JITLINK, install, listing, mock
from harness.ways import stand_in

MISSING = "cannot open shared object file"
either_reach = pytest.mark.parametrize("reach", [rpath("$ORIGIN/../lib"), rpath("/nowhere")])


@pytest.fixture
def root(machine):
    return machine.work / "app"


def sparse_program(machine, path, *flags):
    return link_program(machine, path, mocks.cusparse(12, 4), listing(USES_JITLINK), *flags)


def driver_program(machine, path, *flags):
    return link_program(machine, path, mocks.driver(), listing("cuInit"), *flags)


@pytest.mark.parametrize("has_driver", [False, True])
@pytest.mark.parametrize("reach", [rpath("$ORIGIN"), runpath("$ORIGIN/../lib"), rpath("/nowhere")])
def test_it_starts_elsewhere_with_and_without_a_driver(machine, root, reach, has_driver):
    app = driver_program(machine, root / "bin/app", reach)
    machine.run(app).fails_with(f"{DRIVER}: {MISSING}")
    if has_driver:
        install(machine, "/usr/lib", mocks.driver(), "550.54.14")
        assert machine.cudashim("bundle", app).ok().lines == ["nothing to add", str(app)]
    before = snapshot(root)
    start = Path(machine.cudashim("bundle", *["--gpu-optional"] * has_driver, app).ok().lines[-1])
    assert start.name == ("app" if "ORIGIN" in reach and has_driver else "app-cudashim")
    (copy,) = (file for file in added_files(root, before) if Path(file).name == DRIVER)
    assert (root / copy).read_bytes() == stand_in(DRIVER).read_bytes(), "the driver is never copied"
    changes_nothing_again(machine, app, root, start)

    other, moved = ship(machine, root)
    start = moved / start.relative_to(root)
    assert other.run(start, "cuInit").ok()["cuInit"] == "100"
    other.wsl()
    real = install(other, "/usr/lib/wsl/lib", mocks.driver())
    assert other.run(start, "cuInit").ok().lines == ["cuInit=0", f"from={real}"]


@pytest.mark.parametrize("found_by", ["nothing", "LD_LIBRARY_PATH", "cache"])
@pytest.mark.parametrize(
    ("reach", "name"), [(rpath("$ORIGIN/../lib"), "app"), (runpath("$ORIGIN/../lib"), "app-cudashim")]
)
def test_libraries_from_outside_are_copied(machine, root, reach, name, found_by):
    """A DT_RUNPATH does not serve cuSPARSE's own need for nvJitLink."""
    install_toolkit(machine)
    app = sparse_program(machine, root / "bin/app", reach)
    machine.run(app).fails_with(MISSING)
    if found_by == "cache":
        machine.register(TOOLKIT)
    elif found_by == "LD_LIBRARY_PATH":
        machine.env[found_by] = TOOLKIT
    start = bundle(machine, app)
    assert start.name == name
    changes_nothing_again(machine, app, root, start)
    other, moved = ship(machine, root)
    assert names_answering(other.run(moved / "bin" / name, USES_JITLINK), moved) == [JITLINK]


def test_a_library_that_is_on_ld_library_path_is_copied_once(machine, root):
    install_toolkit(machine)
    machine.env["LD_LIBRARY_PATH"] = TOOLKIT
    app = link_program(machine, root / "app", mocks.jitlink(12, 4), runpath("$ORIGIN"))
    assert bundle(machine, app) == app
    changes_nothing_again(machine, app, root, app)


@either_reach
def test_bundling_again_without_the_toolkit_keeps_the_copies(machine, root, reach):
    install_toolkit(machine)
    app = sparse_program(machine, root / "bin/app", reach)
    start = bundle(machine, app)
    shutil.rmtree(machine.outside(TOOLKIT))
    changes_nothing_again(machine, app, root, start)


@either_reach
def test_a_library_brings_its_family_and_its_neighbours(machine, root, reach):
    member = mock("libcudnn_ops.so.9", functions=("cudnnOps",))
    neighbour = mock("libsqueeze.so.1", functions=("squeeze",))
    opens = (*mocks.forwarding("cudnnCreate", "cudnnOps"), f'-DOPENS="{member.name}"')
    cudnn = mock("libcudnn.so.9", *opens, neighbour, runpath("$ORIGIN"), functions=("cudnnGetVersion",))
    for file in (member, neighbour, cudnn):
        install(machine, TOOLKIT, file)
    app = link_program(machine, root / "bin/app", cudnn, listing("cudnnCreate"), reach)
    machine.run(app).fails_with(MISSING)
    start = bundle(machine, app)
    changes_nothing_again(machine, app, root, start)
    other, moved = ship(machine, root)
    assert names_answering(other.run(moved / "bin" / start.name, "cudnnCreate"), moved) == [member.name]


@pytest.mark.parametrize(
    ("reach", "wrong", "name"),
    [
        (rpath("$ORIGIN/../lib"), "app/lib", "app-cudashim"),
        (rpath("WORK/old:$ORIGIN/../lib"), "old", "app-cudashim"),
        (rpath("$ORIGIN/../lib:WORK/old"), "old", "app"),
        (runpath("$ORIGIN/../lib"), "on-path", "app-cudashim"),
    ],
)
def test_a_wrong_copy_is_beaten(machine, root, reach, wrong, name):
    install_toolkit(machine)
    install(machine, machine.work / wrong, mocks.jitlink(12, 1))
    machine.env["LD_LIBRARY_PATH"] = str(machine.work / "on-path")
    call = "__nvJitLinkCreate_12_4"
    reach = reach.replace("WORK", str(machine.work))
    app = link_program(machine, root / "bin/app", mocks.jitlink(12, 4), listing(call), reach)
    machine.run(app, call).fails_with(f"undefined symbol: {call}")
    before = snapshot(root)
    start = bundle(machine, app)
    assert added_files(root, before)
    for path in (start, start.with_name(name)):
        assert names_answering(machine.run(path, call), root) == [JITLINK]
    changes_nothing_again(machine, app, root, start)


def test_symbols_that_are_not_linked_are_preloaded(machine, root):
    call = "nvtxRangePop"
    plugin = mock("libplugin.so", *mocks.forwarding("work", call), functions=("other",))
    install(machine, root, plugin)
    app = link_program(machine, root / "app", plugin, listing("work"), rpath("$ORIGIN"))
    machine.run(app, "work").fails_with(f"undefined symbol: {call}")
    start = bundle(machine, app)
    changes_nothing_again(machine, app, root, start)
    other, moved = ship(machine, root, "with a space")
    assert other.run(moved / start.name, "work").ok()["work"] == "-2"


def test_a_link_out_of_the_tree_does_not_count_as_shipped(machine, root):
    real = install(machine, machine.work / "toolkit", mocks.jitlink(12, 4))
    machine.symlink(root / JITLINK, real)
    call = mocks.FUNCTION[JITLINK]
    app = link_program(machine, root / "app", mocks.jitlink(12, 4), listing(call), rpath("$ORIGIN"))
    start = bundle(machine, app)
    other, moved = ship(machine, root)
    other.run(moved / "app").fails_with(MISSING)
    assert names_answering(other.run(moved / start.name, call), moved) == [JITLINK]


@pytest.mark.parametrize("how", ["path", "relative", "link", "no PATH"])
def test_the_launcher_passes_arguments_input_and_status(machine, root, how):
    app = link_program(machine, root / "app", stand_in(NVTX), source="echo_input.c")
    machine.run(app).fails_with(MISSING)
    start = bundle(machine, app)
    start = {"relative": "../app/app-cudashim", "link": machine.symlink("/opt/go", start)}.get(how, start)
    arguments = ["", "a b", "$HOME", "*", "'\"", "-n", "x\ny"]
    env = {"PATH": "/nowhere"} if how == "no PATH" else {}
    result = machine.run(start, *arguments, stdin="typed", env=env)
    assert (result.status, result.stdout) == (42, "".join(f"[{word}]" for word in arguments) + "typed")


@either_reach
def test_a_folder_of_programs_holds_each_library_once(machine, root, reach):
    install_toolkit(machine)
    link_program(machine, root / "bin/a-plain-tool")
    machine.symlink(root / "shell", "/bin/sh")
    for name in ("one", "two"):
        machine.run(sparse_program(machine, root / "bin" / name, reach)).fails_with(MISSING)
    start = bundle(machine, root)
    suffix = "" if "ORIGIN" in reach else "-cudashim"
    assert start == root / f"bin/one{suffix}"
    assert len([file for file in root.rglob(CUSPARSE) if not file.is_symlink()]) == 1
    changes_nothing_again(machine, root, root, start)
    other, moved = ship(machine, root)
    for name in ("one", "two"):
        assert names_answering(other.run(moved / f"bin/{name}{suffix}", USES_JITLINK), moved) == [JITLINK]


def test_programs_of_one_folder_may_need_different_releases(machine, root):
    for name, minor in (("one", 1), ("two", 4)):
        install(machine, f"/opt/{name}", mocks.jitlink(12, minor))
        flags = (listing(f"__nvJitLinkCreate_12_{minor}"), rpath(f"$ORIGIN:/opt/{name}"))
        link_program(machine, root / name, mocks.jitlink(12, minor), *flags)
    bundle(machine, root)
    call = "__nvJitLinkCreate_12_4"
    assert machine.run(root / "two", call).ok()[call] == "0", "it worked before"
    other, moved = ship(machine, root)
    assert names_answering(other.run(moved / "two-cudashim", call), moved) == [JITLINK]


def test_a_whole_application_gets_nothing(machine, root):
    install(machine, root, mocks.jitlink(12, 4))
    app = link_program(machine, root / "app", mocks.jitlink(12, 4), rpath("$ORIGIN"))
    changes_nothing_again(machine, app, root, app)


@pytest.mark.parametrize(
    ("soname", "reason"), [("libnppc.so.12", "no usable"), ("libnvoptix.so.1", "part of the driver")]
)
def test_what_cannot_be_put_in_is_named(machine, root, soname, reason):
    app = link_program(machine, root / "app", mock(soname, functions=("other",)), rpath("$ORIGIN"))
    result = machine.cudashim("bundle", app).fails_with(reason)
    assert result.status == 1 and soname in result.stderr
    assert not list(root.rglob(soname))


@either_reach
@pytest.mark.parametrize(
    "name", ["a b", 'it\'s "so"', "`touch x`;$(touch x)", "-n", "программа 程序", "%41\\"]
)
def test_a_programs_name_stays_text(machine, root, reach, name):
    root = root / 'it\'s "a" `dir` & %41 目录'
    app = driver_program(machine, root / "bin" / name, reach)
    before = snapshot(root)
    assert machine.run(bundle(machine, app), "cuInit").ok()["cuInit"] == "100"
    machine.cudashim("bundle", "--undo", app).ok()
    assert (snapshot(root), snapshot(machine.cwd)) == (before, {})


def test_a_folder_whose_name_no_line_can_hold_is_refused(machine, root):
    app = driver_program(machine, root / "a\nb/app")
    before = snapshot(root)
    assert machine.cudashim("bundle", app).fails_with("line break").status == 2
    assert snapshot(root) == before


@pytest.mark.parametrize("name", ["a:b", "$LIB", "a b", "a\n"])
def test_a_launcher_works_in_a_folder_that_no_search_path_can_hold(machine, root, name):
    start = bundle(machine, driver_program(machine, root / "app"))
    other, moved = ship(machine, root, name)
    result = other.run(moved / start.name, "cuInit").ok()
    assert (result["cuInit"], result.stderr) == ("100", "")


def test_a_launcher_needs_no_directory_that_it_can_write_to(machine, root):
    install_toolkit(machine)
    start = bundle(machine, sparse_program(machine, root / "bin/app")).relative_to(root)
    other, moved = ship(machine, root)
    line = 'chmod 555 /tmp /var/tmp /dev/shm; HOME=/proc exec "$@"'
    result = other.run("sh", "-c", line, "sh", moved / start, USES_JITLINK)
    assert (names_answering(result, moved), result.stderr) == ([JITLINK], "")


def test_other_input_is_refused(machine, root):
    script = machine.put(root / "start", "#!/bin/sh\n")
    library = install(machine, root, mocks.driver())
    system = driver_program(machine, "/usr/local/bin/app")
    for path, cause in (
        (script, "is a script"),
        (library, "is not a program"),
        (system, "belongs to the system"),
        (root / "absent", "cannot read"),
    ):
        assert machine.cudashim("bundle", path).fails_with(cause).status == 2
