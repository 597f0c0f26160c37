"""The first call through a stand-in, and the CUDASHIM_* variables."""

import os
import re

import pytest
from harness import library, mocks
from harness.mocks import CUSPARSE, DRIVER, FUNCTION
from harness.ways import App, client, every_stand_in_way, loaded, stand_in

pytestmark = pytest.mark.in_process

ELSEWHERE = "/opt/elsewhere"
every_library = pytest.mark.parametrize("soname", FUNCTION)


@pytest.fixture(autouse=True)
def _search_elsewhere(machine):
    machine.env["CUDASHIM_PATH"] = ELSEWHERE


@every_stand_in_way
@every_library
def test_arguments_and_errno_survive_32_racing_first_calls(machine, soname, way):
    name = f"-DFUNCTION={FUNCTION[soname]}"
    real = mocks.mock(soname, name, source="mock_arguments.c")
    mocks.install(machine, ELSEWHERE, real)
    app = App(needs=(real,), flags=(name,), source="racing_calls.c")
    assert app.start(machine, way, soname).ok()["intact"] == "32"


def test_an_unwinder_walks_through_a_preloaded_first_call_to_the_start_of_the_program(machine):
    mocks.install(machine, ELSEWHERE, mocks.mock(DRIVER, source="mock_backtrace.c"))
    frames = client(mocks.driver()).start(machine, "preloaded", DRIVER, "cuInit").ok().stdout
    assert re.search(r"cudashim/libcuda.*/app/bin/app.*/libc\.so.*/app/bin/app", frames, re.DOTALL)


@every_library
def test_an_unused_library_is_not_loaded_unless_eager(machine, soname):
    real, app = mocks.install(machine, ELSEWHERE, mocks.mock(soname)), client(mocks.mock(soname))
    assert real not in loaded(app.start(machine, "linked", soname, "loaded").ok())
    assert real in loaded(app.start(machine, "linked", soname, "loaded", env={"CUDASHIM_EAGER": "1"}).ok())


def test_the_real_librarys_names_stay_local(machine):
    mocks.install(machine, ELSEWHERE, mocks.mock(DRIVER, functions=("cuInit", "private_name")))
    result = client(mocks.driver()).start(machine, "linked", DRIVER, "cuInit", "private_name")
    assert result.fails_with("undefined symbol: private_name")["cuInit"] == "0"


TABLES = ["--hash-style=gnu", "--hash-style=sysv", "-z,rodynamic"]


@pytest.mark.parametrize("tables", TABLES)
def test_it_finds_the_functions_that_the_loader_would(machine, tables):
    versions = machine.put(machine.work / "versions", "OLD {}; NEW { cuDeviceGetCount; } OLD;")
    linker = ("-fuse-ld=lld",) if "rodynamic" in tables else ()
    flags = (*linker, f"-Wl,{tables},--version-script,{versions}")
    mocks.install(machine, ELSEWHERE, library("mock_unusual_exports.c", DRIVER, *flags))
    names = ("cuInit", "cuDeviceGetCount", "cuCtxSynchronize", "cuCtxPopCurrent_v2")
    result = client(mocks.mock(DRIVER, functions=names), *names).start(machine, "linked", DRIVER, *names).ok()
    assert [result[name] for name in names] == ["22", "22", "801", "801"]


def test_a_tool_that_replaces_dlsym_does_not_hide_the_real_functions(machine):
    real = mocks.install(machine, ELSEWHERE, mocks.driver())
    env = {"LD_PRELOAD": library("hooks_dlsym.c", "libhooks.so")}
    assert client(mocks.driver()).start(machine, "linked", DRIVER, "cuInit", env=env).ok()["from"] == real


def test_a_stand_in_survives_dlclose(machine):
    real = mocks.install(machine, ELSEWHERE, mocks.driver())
    use = (f"open:{stand_in(DRIVER)}", "cuInit", "close")
    result = App().plain(machine, *use, "loaded", *use).ok()
    assert sorted(loaded(result, "libcuda")) == sorted([real, str(stand_in(DRIVER).resolve())])
    assert result.every("from") == [real, real]


@pytest.mark.parametrize("disguise", ["copy", "symlink", "hard link"])
def test_a_stand_in_never_binds_to_a_stand_in(machine, disguise):
    preloaded = machine.put(machine.work / "ours" / DRIVER, stand_in(DRIVER))
    twin = machine.outside(machine.work / "twin" / DRIVER)
    if disguise == "copy":
        machine.put(twin, stand_in(DRIVER))
    else:
        (os.symlink if disguise == "symlink" else os.link)(preloaded, twin)
    env = {"LD_PRELOAD": preloaded, "CUDASHIM_PATH": f"{twin.parent}:{ELSEWHERE}"}
    assert client(mocks.driver()).plain(machine, "cuInit", env=env).ok()["cuInit"] == "100"
    real = mocks.install(machine, ELSEWHERE, mocks.driver())
    assert client(mocks.driver()).plain(machine, "cuInit", env=env).ok()["from"] == real


def test_quiet_silences_a_failed_bind(machine):
    app = client(mocks.mock(CUSPARSE))
    assert app.start(machine, "linked", CUSPARSE, "cusparseCreate").stderr != ""
    result = app.start(machine, "linked", CUSPARSE, "cusparseCreate", env={"CUDASHIM_QUIET": "1"}).ok()
    assert (result["cusparseCreate"], result.stderr) == ("1", "")


def test_debug_gives_each_candidate_and_its_verdict(machine):
    machine.put(f"{ELSEWHERE}/{DRIVER}", b"")
    mocks.install(machine, "/run/opengl-driver/lib", mocks.driver())
    app = client(mocks.driver())
    assert app.start(machine, "linked", DRIVER, "cuInit").ok().stderr == ""
    log = app.start(machine, "linked", DRIVER, "cuInit", env={"CUDASHIM_DEBUG": "1"}).ok().stderr
    assert re.search(rf"^cudashim: {DRIVER}: {ELSEWHERE}/{DRIVER} \(CUDASHIM_PATH\): .*empty", log, re.M)
    assert re.search(rf"^cudashim: {DRIVER}: /run/opengl-driver/lib/{DRIVER} \(.+\): fit", log, re.M)


@pytest.mark.parametrize("value", ["0", ""])
def test_a_switch_that_is_not_1_is_off(machine, value):
    real = mocks.install(machine, ELSEWHERE, mocks.driver())
    env = {"CUDASHIM_DEBUG": value, "CUDASHIM_EAGER": value}
    result = client(mocks.driver()).start(machine, "linked", DRIVER, "loaded", "cuInit", env=env).ok()
    assert real not in loaded(result)
    assert (result["from"], result.stderr) == (real, "")
