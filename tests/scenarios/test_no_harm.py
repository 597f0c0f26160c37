"""Unusual set-ups that work without cudashim must get the same files with it."""

import os
import signal

import pytest
from harness import following, mocks, program, samples
from harness.base_system import TRIPLET
from harness.bundles import TOOLKIT
from harness.doctor import examine
from harness.fixtures import rpath
from harness.mocks import DRIVER, FUNCTION, JITLINK, NVTX, install
from harness.ways import App, client, environment, finders_choice, loaded, stand_in

CALL = FUNCTION[JITLINK]

# name: (the directory that the loader takes it from, LD_LIBRARY_PATH). The program starts in /srv.
LOADER_ROUTES = {
    "relative": ("/srv/libs", "libs"),
    "empty element": ("/srv", "/opt/none:"),
    "semicolon": ("/opt/b", "/opt/a;/opt/b"),
    "trailing slashes": ("/opt/b", "/opt/b//"),
    "$ORIGIN": ("/app/private", "$ORIGIN/../private"),
    "$LIB": (f"/opt/b/lib/{TRIPLET}", "/opt/b/$LIB"),
}


@pytest.mark.parametrize("route", LOADER_ROUTES)
def test_the_loaders_rarer_rules(machine, route):
    directory, machine.env["LD_LIBRARY_PATH"] = LOADER_ROUTES[route]
    own = install(machine, directory, mocks.jitlink(12, 4))
    install(machine, "/usr/lib", mocks.jitlink(12, 9))
    machine.put("/srv/data", "")
    app = client(mocks.jitlink(12, 4))
    before = app.plain(machine, CALL, "environment", cwd="/srv").ok()
    assert before["from"] == own
    assert app.run(machine, CALL, "environment", cwd="/srv") == before
    assert finders_choice(machine, app, JITLINK, cwd="/srv") == own


@pytest.mark.parametrize("how", ["LD_PRELOAD", "/etc/ld.so.preload"])
@pytest.mark.parametrize("what", ["real", "stand-in"])
def test_run_respects_a_library_that_the_user_preloads(machine, what, how):
    own = install(machine, "/opt/own", mocks.jitlink(12, 4) if what == "real" else stand_in(JITLINK))
    install(machine, "/usr/local/cuda/lib64", mocks.jitlink(12, 9))
    if how == "LD_PRELOAD":
        machine.env[how] = own
    else:
        machine.put(how, f"{own}\n")
    app = client(mocks.jitlink(12, 4))
    assert app.run(machine, CALL, "environment") == app.plain(machine, CALL, "environment").ok()


def test_run_leaves_a_program_that_is_linked_against_stand_ins_with_its_library(machine):
    real = install(machine, "/usr/local/cuda/lib64", mocks.jitlink(12, 4))
    path = client(mocks.jitlink(12, 4)).install(machine, linked_with=(JITLINK,))
    assert machine.cudashim("run", path, CALL).ok()["from"] == machine.run(path, CALL).ok()["from"] == real


@pytest.mark.parametrize("function", ["nvtxRangePop", "cuInit"])
def test_run_supplies_no_symbol_that_another_library_defines(machine, function):
    provider = mocks.mock("libprovider.so", functions=(function,))
    user = mocks.mock("libuser.so", *mocks.forwarding("work", function), functions=("unused",))
    own = install(machine, "/app/bin", provider)
    install(machine, "/app/bin", user)
    result = App(needs=(user, provider)).run(machine, "work", "environment").ok()
    assert (result["from"], environment(result)) == (own, machine.env)


def test_run_supplies_no_weak_symbol(machine):
    app = App(source="weak_imports.c")
    assert app.run(machine) == app.plain(machine).ok()
    assert app.start(machine, "preloaded", f"{DRIVER} {NVTX}").ok()["present"] == "2"


def test_run_does_not_offer_the_driver_stand_in_under_its_link_name(machine):
    """Old nvJitLink opens libcuda.so, and works only if that fails or finds a GPU."""
    result = client(mocks.driver()).run(machine, "cuInit", "open:libcuda.so")
    assert result.fails_with("client: libcuda.so: cannot open")["cuInit"] == "100"


def test_a_program_started_through_the_loader_keeps_its_run_path(machine):
    own = install(machine, "/app/private", mocks.jitlink(12, 4))
    install(machine, "/usr/lib", mocks.jitlink(12, 9))
    command = (
        "/lib64/ld-linux-x86-64.so.2",
        client(mocks.jitlink(12, 4), rpath="$ORIGIN/../private").install(machine),
        CALL,
    )
    assert machine.run(*command).ok()["from"] == own
    assert machine.run(*command, env={"LD_PRELOAD": stand_in(JITLINK)}).ok()["from"] == own


def test_a_change_of_directory_before_the_first_call(machine):
    """The loader resolved a relative path at the start; the stand-in resolves it later."""
    install(machine, "/srv/libs", stand_in(JITLINK))
    real = install(machine, "/usr/local/cuda/lib64", mocks.jitlink(12, 4))
    result = client(mocks.jitlink(12, 4)).plain(
        machine, "cd:/", CALL, env={"LD_LIBRARY_PATH": "libs"}, cwd="/srv"
    )
    assert result.ok()["from"] == real


def test_a_loaded_driver_is_kept_after_a_change_of_directory(machine):
    install(machine, "/srv/libs", mocks.driver(3))
    other = install(machine, "/usr/lib", mocks.driver())
    steps = (f"open:libs/{DRIVER}", "cd:/", f"open:{stand_in(DRIVER)}", "cuInit", "loaded")
    result = App().plain(machine, *steps, cwd="/srv").ok()
    assert result["cuInit"] == "3"
    assert other not in loaded(result)


def test_run_survives_a_newer_driver_that_crashes(machine):
    machine.kernel_module("575.57.08")
    right = install(machine, "/usr/lib", mocks.driver(), "575.57.08")
    broken = mocks.mock(DRIVER, "-DSTATUS=(abort(),0)")
    install(machine, "/usr/local/cuda/compat", broken, "595.45.04")
    machine.env["LD_LIBRARY_PATH"] = "/usr/local/cuda/compat"
    assert client(mocks.driver()).plain(machine, "cuInit").status == -signal.SIGABRT
    assert client(mocks.driver()).run(machine, "cuInit").ok()["from"] == right


@pytest.mark.parametrize("way", ["needs", "opens"])
def test_a_build_for_the_processor_is_kept(machine, way):
    """Which of them the loader takes is its own affair."""
    mocks.install(machine, TOOLKIT, samples.cudart())
    for level in (2, 3, 4):
        mocks.install(machine, machine.work / f"app/lib/glibc-hwcaps/x86-64-v{level}", samples.cudart())
    reach = rpath("$ORIGIN/../lib")
    command = {
        "needs": (samples.cudart_program(machine, machine.work / "app/bin/app", reach), samples.MALLOC),
        "opens": (following.trying(machine, samples.CUDART, flags=(reach,)),),
    }[way]
    own = machine.run(*command).ok()["from"]
    assert "glibc-hwcaps" in own and machine.cudashim("run", *command).ok()["from"] == own
    report = examine(machine, command[0])
    assert report["verdict"] == "healthy"
    assert [os.path.realpath(each["path"]) for each in report["libraries"]] == [own]


@pytest.mark.parametrize("behind_script", [False, True])
def test_a_child_keeps_its_copy_though_its_parent_got_a_preload(machine, behind_script):
    machine.put(f"/opt/bad/{samples.CUDART}", b"")
    mocks.install(machine, TOOLKIT, samples.cudart())
    own = mocks.install(machine, "/opt/own", samples.cudart())
    child = samples.cudart_program(machine, machine.work / "child", rpath("/opt/own"))
    command = (program("starter.c", samples.cudart(), rpath("/opt/bad")), "posix_spawn", child)
    assert machine.run(*command).status == 127
    script = ("sh", "-c", '"$@"; true', "sh") * behind_script
    users = mocks.install(machine, "/opt/user", samples.leaf("libuser.so"))
    machine.env["LD_PRELOAD"] = users
    assert machine.cudashim("run", *script, *command, samples.MALLOC).ok()["from"] == own
    assert environment(machine.cudashim("run", *script, *command, "environment").ok())["LD_PRELOAD"] == users
