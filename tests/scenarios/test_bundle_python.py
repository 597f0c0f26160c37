"""`cudashim bundle` on Python environments, after which plain `python` works."""

import re

import pytest
from harness import mocks
from harness.bundles import (
    TOOLKIT,
    added_files,
    bundle,
    changes_nothing_again,
    install_toolkit,
    ship,
    snapshot,
)
from harness.fixtures import library, runpath
from harness.mocks import DRIVER, FUNCTION, JITLINK, NVTX, USES_JITLINK, install, mock
from harness.python import IMPORT, add_package, add_wheel, conda, venv
from harness.samples import MALLOC, answering, cudart, cudart_program
from harness.ways import stand_in

MISSING = "cannot open shared object file"
CREATE = FUNCTION[JITLINK]
HASHED = "libnvJitLink-1a2b3c4d.so.12"
OPEN_BY_CTYPES = (
    "import ctypes; where = ctypes.create_string_buffer(4096); "
    "ctypes.CDLL('{}')['{}'](where); print('from=' + where.value.decode())"
)
WHAT_IS_LOADED = "import sys; print(open('/proc/self/maps').read(), *sys.modules)"


def jitlink_called(soname):
    return mock(soname, functions=(CREATE,))


# Each case returns the code to run, how it fails, and the file that must answer.
def off_the_path(machine, site):
    add_wheel(machine, site, mocks.cusparse(12, 4))
    add_package(machine, site, USES_JITLINK, mocks.cusparse(12, 4))
    return IMPORT, MISSING, add_wheel(machine, site, mocks.jitlink(12, 4))


def shadowed(machine, site):
    code, _, answer = off_the_path(machine, site)
    reach = runpath("$ORIGIN/../nvidia/cusparse/lib")
    add_package(machine, site, USES_JITLINK, mocks.cusparse(12, 4), reach)
    install(machine, TOOLKIT, mocks.jitlink(12, 1))
    machine.env["LD_LIBRARY_PATH"] = TOOLKIT
    return code, "undefined symbol", answer


def needs_a_hashed_name(machine, site):
    add_package(machine, site, CREATE, library_without_versions(HASHED))
    return IMPORT, MISSING, add_wheel(machine, site, jitlink_called(JITLINK))


def has_a_hashed_name(machine, site):
    add_package(machine, site, CREATE, library_without_versions(JITLINK), runpath("$ORIGIN"))
    return IMPORT, MISSING, install(machine, site / "nvidia/nvjitlink/lib", jitlink_called(HASHED))


def library_without_versions(soname):
    return library("mock.c", soname, mocks.listing(CREATE))


def unlinked(machine, site):
    add_package(machine, site, CREATE)
    return IMPORT, "undefined symbol", add_wheel(machine, site, mocks.jitlink(12, 4))


def opened_by_a_module(machine, site):
    add_package(machine, site, CREATE, f'-DOPENS="{JITLINK}"')
    return IMPORT, MISSING, add_wheel(machine, site, mocks.jitlink(12, 4))


def opened_by_ctypes(machine, site):
    return OPEN_BY_CTYPES.format(JITLINK, CREATE), MISSING, add_wheel(machine, site, mocks.jitlink(12, 4))


CASES = (
    off_the_path,
    shadowed,
    needs_a_hashed_name,
    has_a_hashed_name,
    unlinked,
    opened_by_a_module,
    opened_by_ctypes,
)


def assert_cured(machine, environment, code, failure):
    """Returns the tree as it was."""
    assert failure in machine.run(environment.python, "-B", "-c", code).stderr
    before = snapshot(environment.root)
    plan = machine.cudashim("bundle", "--dry-run", environment.root).ok().stdout
    assert snapshot(environment.root) == before
    done = machine.cudashim("bundle", environment.root).ok()
    assert (done.stdout, done.lines[-1]) == (plan.replace("would add", "added"), str(environment.python))
    assert added_files(environment.root, before)
    idle = machine.run(environment.python, "-c", WHAT_IS_LOADED).ok()
    assert not re.search(r"/lib(cuda(?!shim)|cusparse|nv)[^/\n]*$|\bctypes\b", idle.stdout, re.MULTILINE)
    assert idle.stderr == ""
    changes_nothing_again(machine, environment.python, environment.root, environment.python)
    return before


@pytest.mark.parametrize("case", CASES)
def test_plain_python_works_here_and_elsewhere(machine, case):
    environment = venv(machine)
    code, failure, answer = case(machine, environment.site)
    assert_cured(machine, environment, code, failure)
    result = machine.run(environment.python, "-c", code).ok()
    assert (result["from"], result.stderr) == (answer, "")
    machine.cudashim("doctor", environment.root).ok()
    other, moved = ship(machine, environment.root, 'it\'s "a" $dir:;\n目录')
    result = other.run(moved / "bin/python", "-c", code, env={"LC_ALL": "C.UTF-8"}).ok()
    assert result.stdout == f"from={answer.replace(str(environment.root), str(moved))}\n"


@pytest.mark.parametrize("case", [off_the_path, needs_a_hashed_name])
def test_undo_after_python_has_compiled_the_hook(machine, case):
    environment = venv(machine, 'it\'s "a" $dir %41 \\ 目录')
    code, failure, _ = case(machine, environment.site)
    before = assert_cured(machine, environment, code, failure)
    machine.run(environment.python, "-O", "-c", "").ok()
    assert len(list(environment.site.rglob("*.pyc"))) == 2
    assert machine.cudashim("bundle", "--undo", environment.root).ok().lines[-1] == str(environment.python)
    assert snapshot(environment.root) == before


@pytest.mark.parametrize("trouble", ["hidden", "stub"])
@pytest.mark.parametrize("how", ["linked", "ctypes"])
def test_the_driver_is_found_wherever_it_is_then(machine, how, trouble):
    environment = venv(machine)
    add_package(machine, environment.site, "cuInit", mocks.driver())
    code = IMPORT if how == "linked" else OPEN_BY_CTYPES.format(DRIVER, "cuInit")
    real = install(machine, "/usr/local/nvidia/lib64", mocks.driver())
    if trouble == "stub":
        install(machine, "/usr/lib", mocks.link_stub())
        assert machine.run(environment.python, "-B", "-c", code).ok()["from"] == ""
    assert_cured(machine, environment, code, MISSING if trouble == "hidden" else "")
    assert machine.run(environment.python, "-c", code).ok()["from"] == real
    machine.cudashim("doctor", environment.root).ok()
    other, moved = ship(machine, environment.root)
    other.run(moved / "bin/python", "-c", code).fails_with(MISSING)
    other.wsl()
    real = install(other, "/usr/lib/wsl/lib", mocks.driver())
    assert other.run(moved / "bin/python", "-c", code).ok()["from"] == real


@pytest.mark.parametrize(
    ("call", "needs", "failure"),
    [("nvtxRangePop", NVTX, MISSING), ("nvtxRangePop", "", "undefined symbol"), ("cuInit", DRIVER, MISSING)],
)
def test_stand_ins_need_no_cudashim(machine, call, needs, failure):
    environment = venv(machine)
    add_package(machine, environment.site, call, *([stand_in(needs)] if needs else []))
    if needs == DRIVER:
        machine.cudashim("bundle", environment.root).fails_with("--gpu-optional")
        machine.run(environment.python, "-c", IMPORT).fails_with(failure)
        machine.cudashim("bundle", "--gpu-optional", environment.root).ok()
    else:
        assert_cured(machine, environment, IMPORT, failure)
    machine.cudashim("doctor", environment.root).ok()
    other, moved = ship(machine, environment.root)
    assert other.run(moved / "bin/python", "-c", IMPORT).ok().stderr == ""


def test_a_toolkit_is_used_where_it_is(machine):
    environment = venv(machine)
    install_toolkit(machine)
    add_package(machine, environment.site, USES_JITLINK, mocks.cusparse(12, 4))
    assert_cured(machine, environment, IMPORT, MISSING)
    assert machine.run(environment.python, "-c", IMPORT).ok()["from"].startswith(TOOLKIT)
    other, moved = ship(machine, environment.root)
    other.run(moved / "bin/python", "-c", IMPORT).fails_with(f"ImportError: {mocks.CUSPARSE}: {MISSING}")


def test_a_package_that_is_installed_later_is_cured_too(machine):
    environment = venv(machine)
    before = snapshot(environment.root)
    bundle(machine, environment.root)
    add_package(machine, environment.site, CREATE, mocks.jitlink(12, 4), name="later")
    real = install(machine, TOOLKIT, mocks.jitlink(12, 4))
    assert answering(machine.run(environment.python, "-B", "-c", "import later.native")) == real
    machine.cudashim("doctor", environment.root).ok()
    machine.cudashim("bundle", "--undo", environment.root).ok()
    assert all("later" in name for name in snapshot(environment.root).keys() - before.keys())


def test_a_read_only_environment_stays_as_it_was(machine):
    environment = venv(machine)
    off_the_path(machine, environment.site)
    environment.site.chmod(0o555)
    before = snapshot(environment.root)
    assert machine.cudashim("bundle", environment.root).fails_with("Permission denied").status == 1
    assert snapshot(environment.root) == before


def test_an_environment_whose_python_has_no_cuda_ends_on_its_program(machine):
    environment = conda(machine)
    real = install(machine, TOOLKIT, cudart())
    cudart_program(machine, environment.root / "bin/app")
    assert answering(machine.run(bundle(machine, environment.root), MALLOC)) == real
