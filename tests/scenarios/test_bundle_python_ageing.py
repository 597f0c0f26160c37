"""A Python environment's bundle never leaves things worse than no bundle would."""

import shutil

import pytest
from harness.bundles import MANIFEST, TOOLKIT, bundle, snapshot
from harness.doctor import examine, only_problem, paste
from harness.fixtures import rpath, runpath
from harness.mocks import install, mock
from harness.python import add_package, add_wheel, venv
from harness.samples import (
    CANNOT_OPEN,
    CUDART,
    MALLOC,
    MALLOC_ASYNC,
    answering,
    cudart,
    cudart_package,
    importing,
    leaf,
    newer_cudart,
)
from test_bundle_ageing import convert_to_crlf

REAL = f"{TOOLKIT}/{CUDART}"


@pytest.fixture
def environment(machine):
    """Its one package is bundled, and gets the toolkit's runtime."""
    install(machine, TOOLKIT, cudart())
    made = venv(machine)
    cudart_package(machine, made.site)
    machine.run(*importing(made)).fails_with(CANNOT_OPEN)
    bundle(machine, made.root)
    assert answering(machine.run(*importing(made))) == REAL
    return made


def without_the_hook(machine, environment):
    python, *arguments = importing(environment)
    return machine.run(python, "-S", *arguments, env={"PYTHONPATH": environment.site})


def assert_starts_quietly(machine, environment):
    result = machine.run(environment.python, "-B", "-c", "import ctypes, json; ctypes.CDLL('libm.so.6')")
    assert (result.status, result.stdout, result.stderr) == (0, "", "")


# Where the upgraded package keeps its runtime, from site-packages, and its run path.
OWN_COPIES = {
    "wheel": ("nvidia/cuda_runtime/lib", runpath("$ORIGIN/../nvidia/cuda_runtime/lib")),
    "vendored": ("package.libs", rpath("$ORIGIN/../package.libs")),
    "absolute": ("/opt/vendor/lib", runpath("/opt/vendor/lib")),
}


@pytest.mark.parametrize(
    ("place", "call"), [*((place, MALLOC_ASYNC) for place in OWN_COPIES), ("wheel", MALLOC)]
)
def test_an_upgraded_package_gets_the_copy_that_it_brings(machine, environment, place, call):
    directory, reach = OWN_COPIES[place]
    own = install(machine, environment.site / directory, newer_cudart())
    add_package(machine, environment.site, call, newer_cudart(), reach)
    assert answering(without_the_hook(machine, environment)) == own
    assert answering(machine.run(*importing(environment))) == own
    assert examine(machine, environment.root)["problems"] == []


def test_an_unchanged_package_gets_the_wheel_that_it_was_waiting_for(machine):
    install(machine, TOOLKIT, cudart())
    environment = venv(machine)
    cudart_package(machine, environment.site, runpath("$ORIGIN/../nvidia/cudart/lib"))
    machine.run(*importing(environment)).fails_with(CANNOT_OPEN)
    bundle(machine, environment.root)
    wheel = add_wheel(machine, environment.site, newer_cudart())
    assert answering(without_the_hook(machine, environment)) == wheel
    assert answering(machine.run(*importing(environment))) == wheel


def test_an_upgraded_package_that_still_needs_the_cure_gets_it(machine, environment):
    cudart_package(machine, environment.site, "-g")
    without_the_hook(machine, environment).fails_with(CANNOT_OPEN)
    assert answering(machine.run(*importing(environment))) == REAL
    assert examine(machine, environment.root)["problems"] == []


def test_a_package_that_has_dropped_cuda_loads_none(machine, environment):
    add_package(machine, environment.site, "getpid")
    code = "import package.native; print(open('/proc/self/maps').read())"
    assert CUDART not in machine.run(environment.python, "-B", "-c", code).ok().stdout


def test_a_name_opened_at_run_time_is_supplied_only_while_the_package_is_unchanged(machine):
    install(machine, TOOLKIT, cudart())
    environment, opens = venv(machine), f'-DOPENS="{CUDART}"'
    add_package(machine, environment.site, MALLOC, opens)
    assert CANNOT_OPEN in machine.run(*importing(environment)).stderr
    bundle(machine, environment.root)
    assert answering(machine.run(*importing(environment))) == REAL
    own = install(machine, environment.site / "package/lib", newer_cudart())
    add_package(machine, environment.site, MALLOC_ASYNC, opens, runpath("$ORIGIN/lib"))
    assert answering(without_the_hook(machine, environment)) == own
    assert answering(machine.run(*importing(environment))) == own


def test_after_the_toolkit_has_moved(machine, environment):
    moved = "/usr/local/cuda-12.6/lib64"
    machine.outside(TOOLKIT).rename(machine.outside(moved))
    assert_starts_quietly(machine, environment)
    assert examine(machine, environment.root)["verdict"] == "healthy"
    assert answering(machine.run(*importing(environment))) == f"{moved}/{CUDART}"


def test_after_the_toolkit_has_been_retired(machine, environment):
    shutil.rmtree(machine.outside(TOOLKIT))
    assert_starts_quietly(machine, environment)
    machine.run(*importing(environment)).fails_with(CANNOT_OPEN)
    problem = only_problem(machine, environment.root)
    assert (problem["kind"], problem["library"]) == ("missing", CUDART)
    assert machine.cudashim("bundle", environment.root).status == 1


def hook_of(environment):
    return environment.site / "_cudashim/__init__.py"


def lost(hook):
    shutil.rmtree(hook.parent)


def not_python_any_more(hook):
    hook.write_text("<<<<<<< ours\n" + hook.read_text())


def raises(hook):
    hook.write_text("raise RuntimeError('edited')\n")


@pytest.mark.parametrize("damage", [lost, not_python_any_more, raises])
def test_a_broken_hook_leaves_python_quiet_and_is_not_trusted(machine, environment, damage):
    damage(hook_of(environment))
    machine.run(*importing(environment)).fails_with(CANNOT_OPEN)
    assert_starts_quietly(machine, environment)
    assert examine(machine, environment.root)["verdict"] == "problems"


def test_a_lost_hook_is_written_again(machine, environment):
    (environment.site / "cudashim.pth").unlink()
    machine.run(*importing(environment)).fails_with(CANNOT_OPEN)
    problem = only_problem(machine, environment.root)
    assert "cudashim bundle" in problem["fix"] + problem["detail"]
    paste(machine, 'cudashim bundle "$1"', environment.root).ok()
    assert answering(machine.run(*importing(environment))) == REAL


def test_undo_after_an_edit_leaves_python_quiet(machine, environment):
    with (environment.site / "cudashim.pth").open("a") as file:
        file.write("# mine\n")
    assert machine.cudashim("bundle", "--undo", environment.root).fails_with("kept").status == 1
    assert_starts_quietly(machine, environment)


def test_files_that_were_converted_to_crlf_are_renewed(machine, environment):
    whole = snapshot(environment.root)
    convert_to_crlf(hook_of(environment), environment.site / "cudashim.pth", environment.root / MANIFEST)
    bundle(machine, environment.root)
    assert {**snapshot(environment.root), MANIFEST: None} == {**whole, MANIFEST: None}


def test_the_hook_does_not_change_which_copy_of_a_common_dependency_is_loaded(machine):
    """As with libstdc++: the package has its own, and the toolkit's library would take the system's."""
    common = leaf("libcommon.so.6")
    runtime = mock(CUDART, common, functions=(MALLOC,))
    install(machine, TOOLKIT, runtime)
    install(machine, "/usr/lib", common)
    environment = venv(machine)
    own = install(machine, environment.site / "package/lib", common)
    add_package(machine, environment.site, "respond", runtime, common, rpath("$ORIGIN/lib"))
    machine.run(*importing(environment)).fails_with(CANNOT_OPEN)
    assert answering(machine.run(*importing(environment), env={"LD_LIBRARY_PATH": TOOLKIT})) == own
    bundle(machine, environment.root)
    assert answering(machine.run(*importing(environment))) == own


def test_the_hook_keeps_the_systems_copy_of_a_common_dependency(machine):
    """The toolkit's library would take the one beside it."""
    common = leaf("libcommon.so.6")
    runtime = mock(CUDART, common, runpath("$ORIGIN"), functions=(MALLOC,))
    for file in (runtime, common):
        install(machine, TOOLKIT, file)
    systems = install(machine, "/usr/lib", common)
    environment = venv(machine)
    add_package(machine, environment.site, "respond", runtime, common)
    machine.run(*importing(environment)).fails_with(CANNOT_OPEN)
    bundle(machine, environment.root)
    assert answering(machine.run(*importing(environment))).endswith(systems.removeprefix("/usr"))


def test_the_hook_loads_nothing_when_another_library_is_missing(machine, environment):
    own = install(machine, environment.site / "vendor", newer_cudart())
    add_package(machine, environment.site, MALLOC_ASYNC, newer_cudart(), runpath("$ORIGIN/../vendor"))
    optional = install(machine, environment.site / "package", leaf("liboptional.so", leaf("libmpi.so.40")))
    trying = f"import ctypes\ntry: ctypes.CDLL({optional!r})\nexcept OSError: pass\n"
    machine.put(environment.site / "package/__init__.py", trying)
    assert answering(machine.run(*importing(environment))) == own


def test_the_hook_yields_library_by_library(machine):
    cufft = leaf("libcufft.so.11")
    for file in (cudart(), cufft):
        install(machine, TOOLKIT, file)
    environment = venv(machine)
    cudart_package(machine, environment.site, cufft)
    bundle(machine, environment.root)
    assert answering(machine.run(*importing(environment))) == REAL
    own = install(machine, environment.site / "vendor", newer_cudart())
    add_package(machine, environment.site, MALLOC_ASYNC, newer_cudart(), cufft, runpath("$ORIGIN/../vendor"))
    without_the_hook(machine, environment).fails_with(CANNOT_OPEN)
    assert answering(machine.run(*importing(environment))) == own
    assert examine(machine, environment.root)["problems"] == []


def test_bundling_again_in_a_shell_with_a_library_path_keeps_the_cure(machine, environment):
    bundle(machine, environment.root, env={"LD_LIBRARY_PATH": TOOLKIT})
    assert answering(machine.run(*importing(environment))) == REAL
