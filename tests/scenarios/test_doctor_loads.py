"""Code whose files are all found, and that still does not load. The real loader is the witness."""

from pathlib import Path

import pytest
from harness import mocks
from harness.bundles import link_program
from harness.doctor import examine, only_problem, paste, watch
from harness.fixtures import library, rpath, runpath
from harness.following import host
from harness.mocks import install
from harness.python import IMPORT, add_package, venv
from harness.samples import MALLOC, MALLOC_ASYNC, caller, cudart, importing, leaf, newer_cudart

UNDEFINED = "undefined symbol"
NOW = "-Wl,-z,now"


def for_another_pytorch(machine, name="venv", built_for="_ZN3c105ErrorC2ENS_14SourceLocationESs"):
    """Like a real extension, it finds PyTorch's libraries only because PyTorch was imported before."""
    environment = venv(machine, name)
    own = library("mock.c", "libc10.so", mocks.listing("respond"))
    install(machine, "/usr/lib", cudart())
    install(machine, environment.site / "torch/lib", own)
    add_package(machine, environment.site, "respond", own, cudart(), rpath("$ORIGIN/lib"), name="torch")
    other = library("mock.c", "libc10.so", mocks.listing(built_for))
    add_package(machine, environment.site, built_for, other, cudart(), name="flash_attn")
    return environment


@pytest.mark.parametrize("folder", ["venv", "my venv $1"])
def test_an_extension_for_another_pytorch(machine, folder):
    environment = for_another_pytorch(machine, folder)
    command = importing(environment, "torch", "flash_attn")
    machine.run(*command).fails_with(UNDEFINED)
    for report in (examine(machine, environment.root), watch(machine, *command)):
        (problem,) = report["problems"]
        assert problem["kind"] == "undefined-symbol"
        assert problem["detail"].startswith("flash_attn was built for another PyTorch\n")


def test_an_extension_for_this_pytorch(machine):
    environment = for_another_pytorch(machine, built_for="respond")
    machine.run(*importing(environment, "torch", "flash_attn")).ok()
    assert examine(machine, environment.root)["verdict"] == "healthy"


def program_on_an_older_helper(machine, *flags):
    """Its helper, which is not NVIDIA's, lacks a function that a library in between calls."""
    root = machine.work / "app"
    newer = library("mock.c", "libhelper.so", mocks.listing("newer"))
    middle = caller("libmiddle.so", "newer", newer, cudart(), *flags)
    for file in (middle, cudart(), library("mock.c", "libhelper.so")):
        install(machine, root, file)
    return link_program(machine, root / "app", middle, mocks.listing("work"), rpath("$ORIGIN"))


def test_a_symbol_that_stops_the_start(machine):
    app = program_on_an_older_helper(machine, NOW)
    machine.run(app).fails_with(UNDEFINED)
    problem = only_problem(machine, app)
    assert problem["kind"] == "undefined-symbol" and problem["needed_by"].endswith("libmiddle.so")


def test_a_symbol_that_is_bound_at_its_call_is_a_doubt(machine):
    app = program_on_an_older_helper(machine, "-Wl,-z,lazy")
    machine.run(app).ok()
    machine.run(app, "work").fails_with(UNDEFINED)
    report = examine(machine, app)
    assert report["verdict"] == "not-verified" and "uses newer" in report["unknown"][0]


def test_a_plug_in_may_use_its_hosts_symbols(machine):
    install(machine, "/usr/lib", cudart())
    root = machine.work / "app"
    plug_in = install(machine, root / "plugins", caller("libplug.so", "respond", cudart()))
    assert examine(machine, plug_in)["verdict"] == "not-verified"
    install(machine, root / "bin", leaf("libhost.so"))
    machine.run(host(machine, leaf("libhost.so"), rpath("$ORIGIN")), f"open:{plug_in}", "work").ok()
    assert examine(machine, root)["verdict"] == "healthy"


@pytest.mark.parametrize("way", ["constructor", "auditor"])
def test_asking_the_loader_runs_none_of_the_code(machine, way):
    root, mark = machine.work / "app", machine.work / "ran"
    leaves_mark = install(machine, root, library("leaves_mark.c", "libmark.so", f'-DMARK="{mark}"'))
    install(machine, root, cudart())
    flags = {"constructor": leaves_mark, "auditor": f"-Wl,--audit={leaves_mark}"}
    app = link_program(machine, root / "app", cudart(), flags[way], rpath("$ORIGIN"))
    assert examine(machine, app)["verdict"] == "healthy" and not mark.exists()
    assert machine.run(app).ok() and mark.exists()


def with_executable_stack(machine):
    environment = venv(machine)
    install(machine, "/usr/lib", cudart())
    add_package(machine, environment.site, MALLOC, cudart(), "-Wl,-z,execstack")
    return environment


def pretend_glibc(machine, version):
    machine.env["LD_PRELOAD"] = library("glibc_version.c", "libversion.so", f'-DVERSION="{version}"')
    machine.env["ASAN_OPTIONS"] = "verify_asan_link_order=0"


def test_an_executable_stack_is_judged_as_this_glibc_does(machine):
    environment = with_executable_stack(machine)
    loads = machine.run(environment.python, "-c", IMPORT).status == 0
    assert (examine(machine, environment.root)["verdict"] == "healthy") == loads


def test_glibc_refuses_it_from_2_41_on(machine):
    root = with_executable_stack(machine).root
    pretend_glibc(machine, "2.40")
    assert examine(machine, root)["verdict"] == "healthy"
    pretend_glibc(machine, "2.41")
    problem = only_problem(machine, root)
    assert (
        problem["kind"] == "executable-stack"
        and "this glibc refuses its executable stack" in problem["detail"]
    )
    paste(machine, f"{problem['fix']}\ncudashim doctor {root}").ok()


def failing_for_another_reason(machine):
    """Returns a command. The loader opens no file that is marked so, which the engine does not know."""
    install(machine, "/usr/lib", cudart())
    plug_in = install(machine, machine.work / "app", leaf("libplug.so", cudart(), "-Wl,-z,nodlopen"))
    return host(machine), f"open:{plug_in}"


def test_a_failure_that_is_only_seen_has_the_loaders_reason(machine):
    command = failing_for_another_reason(machine)
    reason = machine.run(*command).stderr.removeprefix("client: ").strip()
    (problem,) = watch(machine, *command)["problems"]
    assert problem["kind"] == "load-fails" and reason in problem["detail"]


@pytest.mark.parametrize("is_same", [False, True])
def test_two_packages_bring_different_copies(machine, is_same):
    environment = venv(machine)
    for name, copy, function in (
        ("first", newer_cudart() if is_same else cudart(), MALLOC),
        ("second", newer_cudart(), MALLOC_ASYNC),
    ):
        install(machine, environment.site / name, copy)
        add_package(machine, environment.site, function, copy, runpath("$ORIGIN"), name=name)
    machine.run(*importing(environment, "second", "first")).ok()
    assert watch(machine, *importing(environment, "second", "first"))["verdict"] == "healthy"
    command = importing(environment, "first", "second")
    assert (machine.run(*command).status == 0) == is_same
    assert watch(machine, *command)["verdict"] == ("healthy" if is_same else "problems")
    doubts = examine(machine, environment.root)["unknown"]
    assert [doubt.startswith("first and second bring different copies") for doubt in doubts] == [True] * (
        not is_same
    )


def test_a_symbol_of_another_version(machine):
    root = machine.work / "app"

    def helper(first, second):
        nodes = machine.put(machine.work / f"{first}.map", f"V1 {{ {first}; }}; V2 {{ {second}; }};")
        return library("mock.c", "libhelper.so", mocks.listing("a", "b"), f"-Wl,--version-script,{nodes}")

    app = link_program(
        machine, root / "app", helper("a", "b"), cudart(), mocks.listing("b"), rpath("$ORIGIN"), NOW
    )
    for file in (helper("b", "a"), cudart()):
        install(machine, root, file)
    machine.run(app).fails_with("version V2")
    assert only_problem(machine, app)["kind"] == "undefined-symbol"


def test_modules_for_other_versions_of_python(machine):
    environment = venv(machine)
    install(machine, "/usr/lib", cudart())
    module = Path(add_package(machine, environment.site, MALLOC, cudart()))
    other = library("extension.c", "native.abi3.so", "-DCALLS=PyFromTheFuture", cudart())
    machine.put(module.with_name("native.cpython-399-x86_64-linux-gnu.so"), other)
    machine.run(environment.python, "-c", IMPORT).ok()
    assert examine(machine, environment.root)["verdict"] == "healthy"
    module.unlink()
    machine.run(environment.python, "-c", IMPORT).fails_with("No module named")
    assert "another version of Python" in examine(machine, environment.root)["unknown"][0]
