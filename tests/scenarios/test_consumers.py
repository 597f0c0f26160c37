"""The projects of tests/consumers, built against a tree that was moved to a path with a space."""

import shutil
from pathlib import Path

import pytest
from harness import REPOSITORY, elf, library, mocks, package, prefix
from harness.mocks import DRIVER, NVTX

BUILD_TIME_LIMIT_S = 300
NO_DEVICE = "100"
MOCK_ANSWER = 42
NO_TOOL = "-2"
NOT_INITIALIZED = "1"
INTERNAL_ERROR = "6"


@pytest.fixture
def tree(machine):
    """The original is out of sight, so a path that leads to it fails."""
    machine.unshare(prefix())
    return shutil.copytree(prefix(), machine.work / "moved tree", symlinks=True)


@pytest.fixture
def projects(machine):
    return shutil.copytree(REPOSITORY / "tests/consumers", machine.work / "my projects")


def build(machine, *command, **options):
    return machine.run(*command, time_limit_s=BUILD_TIME_LIMIT_S, **options)


def nvidia_needs(program):
    return {name for name in elf.dynamic_entries(program, "NEEDED") if name.startswith(("libcu", "libnv"))}


def check_with_and_without_a_driver(machine, *programs, finds=True):
    for program in programs:
        result = machine.run(program).ok()
        assert (result["cuInit"], result["nvtx"], result.stderr) == (NO_DEVICE, NO_TOOL, "")
        assert not finds or result["driver"] == ""
    driver = mocks.install(machine, "/usr/local/nvidia/lib64", mocks.driver(MOCK_ANSWER))
    for program in programs:
        result = machine.run(program).ok()
        assert result["cuInit"] == str(MOCK_ANSWER)
        assert not finds or result["driver"] == driver


def driver_user():
    """A library with driver calls of its own."""
    calls = mocks.forwarding("work", "cuInit")
    return mocks.mock("libuser.so", *calls, mocks.driver(), functions=("unused",))


@pytest.mark.parametrize("newest", [False, True], ids=["system", "newest"])
def test_cmake_package(machine, tree, projects, newest):
    cmake = machine.share(package("cmake-newest")) / "bin/cmake" if newest else "cmake"
    configure = (cmake, "-S", projects / "cmake", "-B", ".")
    build(machine, *configure).fails_with("cudashimConfig.cmake")
    assert build(machine, *configure, f"-DCMAKE_PREFIX_PATH={tree}").ok().stderr == ""
    build(machine, cmake, "--build", ".").ok()
    shared, static, toolkit = (machine.cwd / name for name in ("shared", "static", "toolkit"))
    assert nvidia_needs(shared) == {"libcudashim.so.0", NVTX, DRIVER}
    assert nvidia_needs(static) == set()
    check_with_and_without_a_driver(machine, shared, static)
    result = machine.run(toolkit).ok()
    assert (result["cusparse"], result["jitlink"]) == (NOT_INITIALIZED, INTERNAL_ERROR)
    assert nvidia_needs(toolkit) - nvidia_needs(shared) == {mocks.CUSPARSE, mocks.JITLINK}
    run_path = elf.dynamic_entries(shared, "RUNPATH")[0].split(":")
    exposed = {file.name for directory in run_path for file in Path(directory).glob("lib*.so*")}
    assert exposed == {"libcudashim.so", "libnvToolsExt.so", *nvidia_needs(shared)}


def test_cmake_static_target_beside_a_library_that_needs_the_driver(machine, tree, projects):
    other = f"-DOTHER_LIBRARY=-Wl,--no-as-needed;{driver_user()}"
    build(machine, "cmake", projects / "cmake", f"-DCMAKE_PREFIX_PATH={tree}", other).ok()
    build(machine, "make", "static").ok()
    assert "libuser.so" in elf.dynamic_entries(machine.cwd / "static", "NEEDED")
    assert "cuInit" not in elf.exports(machine.cwd / "static")


def test_cmake_versions_and_components(machine, tree):
    version = machine.run(tree / "bin/cudashim", "--version").ok().stdout.split()[-1]
    major, minor, _ = map(int, version.split("."))
    requests = {
        "": "1",
        f"{major}.{minor}": "1",
        f"{version} EXACT": "1",
        f"0...{version}": "1",
        f"0...<{version}": "0",
        f"{major}.{minor + 1}": "0",
        f"{major + 1}": "0",
        "COMPONENTS cuda nvToolsExt_static": "1",
        "COMPONENTS cuda OPTIONAL_COMPONENTS cublas": "1",
        "COMPONENTS cublas": "0",
    }
    lines = ["cmake_minimum_required(VERSION 3.19)", "project(versions NONE)"]
    for request in requests:
        lines += [f"find_package(cudashim {request} QUIET)", 'message(STATUS "found=${cudashim_FOUND}")']
    machine.put(machine.cwd / "CMakeLists.txt", "\n".join(lines))
    found = build(machine, "cmake", ".", f"-DCMAKE_PREFIX_PATH={tree}").ok().every("-- found")
    assert dict(zip(requests, (value.replace("FALSE", "0") for value in found))) == requests


def test_pkg_config(machine, tree, projects):
    make = ("make", "-C", projects / "pkg-config")
    build(machine, *make).fails_with("cudashim.h: No such file")
    env = {"PKG_CONFIG_PATH": tree / "lib/pkgconfig"}
    build(machine, *make, env=env).ok()
    result = machine.run(projects / "pkg-config/app").ok()
    assert result["nvtx"] == NO_TOOL
    assert machine.run("pkg-config", "--modversion", "cudashim", env=env).ok().lines == [result["version"]]


def test_pkg_config_under_meson(machine, tree, projects):
    lines = (
        "project('app', 'c')",
        "executable('app', 'app.c', c_args: '-DUSES_NVTX', dependencies: dependency('nvToolsExt'))",
    )
    machine.put(projects / "meson.build", "\n".join(lines))
    build(machine, "meson", "setup", projects, f"-Dpkg_config_path={tree}/lib/pkgconfig").ok()
    build(machine, "ninja").ok()
    assert machine.run("./app").ok()["nvtx"] == NO_TOOL


@pytest.mark.not_under("address", reason="it compiles the source itself")
def test_meson_subproject(machine, projects):
    machine.unshare(prefix())
    machine.unshare(REPOSITORY)
    unwanted = shutil.ignore_patterns(".*", "build", "tests", "shared")
    shutil.copytree(REPOSITORY, projects / "meson/subprojects/cudashim", ignore=unwanted)
    headers = next(machine.share(package("nvtx-headers")).glob("targets/*/include"))
    build(machine, "meson", "setup", projects / "meson", f"-Dcudashim:nvtx_include={headers}").ok()
    build(machine, "ninja", "shared", "static").ok()
    assert nvidia_needs(machine.cwd / "shared") == {"libcudashim.so.0", NVTX, DRIVER}
    assert nvidia_needs(machine.cwd / "static") == set()
    check_with_and_without_a_driver(machine, "./shared", "./static")


@pytest.mark.parametrize(
    ("cuda", "sonames"),
    [
        (11, {"libcusparse.so.11"}),
        (12, {"libcusparse.so.12", "libnvJitLink.so.12"}),
        (13, {"libcusparse.so.12", "libnvJitLink.so.13"}),
    ],
)
def test_link_names(machine, tree, projects, cuda, sonames):
    both = len(sonames) == 2
    flags = ("CFLAGS=-DUSES_CUSPARSE" + " -DUSES_JITLINK" * both, "LDLIBS=-lcusparse" + " -lnvJitLink" * both)
    make = ("make", "-C", projects / "link-names", f"CUDA={cuda}", *flags)
    build(machine, *make, "PREFIX=/absent").fails_with("cannot find -lcusparse")
    build(machine, *make, f"PREFIX={tree}").ok()
    app = projects / "link-names/app"
    assert nvidia_needs(app) == sonames
    assert machine.run(app).ok()["cusparse"] == NOT_INITIALIZED
    mocks.install(machine, "/usr/local/cuda/lib64", mocks.mock(min(sonames), f"-DSTATUS={MOCK_ANSWER}"))
    assert machine.run(app).ok()["cusparse"] == str(MOCK_ANSWER)


@pytest.mark.parametrize("linker", ["bfd", "gold"])
def test_static_archives(machine, tree, projects, linker):
    flags = (f"CFLAGS=-DUSES_API -rdynamic -fuse-ld={linker}", f'LDLIBS="{tree}/lib/libcudashim.a"')
    build(machine, "make", "-C", projects / "static", f"PREFIX={tree}", *flags).ok()
    shutil.rmtree(tree)
    app = projects / "static/app"
    assert nvidia_needs(app) == set()
    assert [name for name in elf.exports(app) if name.startswith(("cuInit", "nvtx", "shim_"))] == []
    check_with_and_without_a_driver(machine, app)
    tool = {"NVTX_INJECTION64_PATH": library("nvtx_tool.c", "libtool.so")}
    assert machine.run(app, env=tool).ok()["received"].startswith("nvtxRangePushA")


def test_static_archives_need_nothing_else_and_fit_in_a_shared_library(machine, tree, projects):
    build(
        machine, "make", "-C", projects / "static", f"PREFIX={tree}", "CFLAGS=-shared -fPIC -Wl,-z,defs"
    ).ok()
    plugin = (projects / "static/app").rename(machine.cwd / "libplugin.so")
    assert set(elf.exports(plugin)) == {"main"}
    build(machine, "cc", plugin).ok()
    check_with_and_without_a_driver(machine, "./a.out", finds=False)


def test_gnu_ld_needs_a_shared_driver_when_another_library_imports_from_it(machine, tree, projects):
    make = ("make", "-C", projects / "static", f"PREFIX={tree}", f"LDLIBS=-Wl,--no-as-needed {driver_user()}")
    build(machine, *make).fails_with("hidden symbol `cuInit'")
    build(machine, *make, f'CFLAGS=-Wl,-rpath-link,"{tree}/lib/cudashim/alone/cuda"').ok()
