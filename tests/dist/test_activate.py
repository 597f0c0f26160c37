"""cudashim.activate() and cudashim.doctor(), from the wheel."""

import zipfile

import pytest
from harness import mocks
from harness.fixtures import runpath
from harness.mocks import CUSPARSE, DRIVER, FUNCTION, NVTX
from harness.python import IMPORT, add_package, add_wheel, venv

ACTIVATE = "import cudashim; cudashim.activate()"
CANNOT_OPEN = "cannot open shared object file"
TOOLKIT = "/usr/local/cuda-12.4/lib64"
MAPS = "print(open('/proc/self/maps').read())"


@pytest.fixture
def environment(machine, wheel):
    # LD_PRELOAD could not hold this name.
    made = venv(machine, "my env")
    with zipfile.ZipFile(wheel()) as archive:
        archive.extractall(made.site)
    (made.site / "cudashim/bin/cudashim").chmod(0o755)
    return made


@pytest.fixture
def python(machine, environment):
    return lambda *lines, **options: machine.run(environment.python, "-c", "\n".join(lines), **options)


@pytest.fixture
def off_path(machine, environment):
    """The real cuSPARSE, which a package needs and does not find."""
    add_package(machine, environment.site, FUNCTION[CUSPARSE], mocks.mock(CUSPARSE))
    return add_wheel(machine, environment.site, mocks.mock(CUSPARSE))


def test_it_cures_an_import_that_has_failed_before(python, off_path):
    python(IMPORT).fails_with(CANNOT_OPEN)
    assert python(f"try: {IMPORT}", f"except ImportError: {ACTIVATE}", IMPORT).ok()["from"] == off_path


def test_it_supplies_nvtoolsext_and_the_drivers_stand_in_to_an_import(machine, environment, python):
    needs = (mocks.mock(NVTX, functions=("nvtxRangePop",)), mocks.driver())
    add_package(machine, environment.site, "nvtxRangePop", *needs)
    python(IMPORT).fails_with(CANNOT_OPEN)
    python(ACTIVATE, IMPORT).fails_with(f"{DRIVER} was needed")
    loaded = python("import cudashim; cudashim.activate(gpu_optional=True)", IMPORT, MAPS).ok().stdout
    assert all(f"{environment.site}/cudashim/lib/cudashim/{name}" in loaded for name in (NVTX, DRIVER))


@pytest.mark.parametrize("name", [CUSPARSE, "libcusparse.so"])
def test_it_cures_a_name_that_is_given_to_ctypes(machine, python, name):
    real = mocks.install(machine, TOOLKIT, mocks.mock(CUSPARSE))
    load = f"from ctypes import CDLL; CDLL('{name}')"
    python(load).fails_with(CANNOT_OPEN)
    assert real in python("import ctypes", ACTIVATE, load, MAPS).ok().stdout


def test_a_driver_that_ctypes_has_opened_serves_compiled_code(machine, environment, python):
    real = mocks.install(machine, "/usr/local/nvidia/lib64", mocks.driver())
    add_package(machine, environment.site, "cuInit", f'-DOPENS="{DRIVER}"')
    assert python(IMPORT).ok()["from"] == ""
    assert python(ACTIVATE, f"import ctypes; ctypes.CDLL('{DRIVER}')", IMPORT).ok()["from"] == real


def test_a_name_gets_no_stand_in_unless_the_gpu_is_optional(python):
    load = f"import ctypes; print('status=%d' % ctypes.CDLL('{DRIVER}').cuInit(0))"
    python(ACTIVATE, load).fails_with(CANNOT_OPEN)
    assert python(ACTIVATE, "cudashim.activate(gpu_optional=True)", load).ok()["status"] == "100"


def test_a_library_path_that_was_set_too_late_does_not_mislead_it(python, off_path):
    late = f"import os; os.environ['LD_LIBRARY_PATH'] = os.path.dirname({off_path!r})"
    python(late, IMPORT).fails_with(CANNOT_OPEN)
    assert python(late, ACTIVATE, IMPORT).ok()["from"] == off_path
    assert python(late, "import cudashim; print(cudashim.doctor().healthy)").ok().lines == ["False"]


def test_it_loads_nothing_ahead_and_wraps_once(python, off_path):
    state = "(_imp.create_dynamic, ctypes._dlopen)"
    again = f"import _imp, ctypes; first = {state}; cudashim.activate(); assert first == {state}"
    assert off_path not in python(ACTIVATE, again, MAPS).ok().stdout


def test_a_healthy_package_keeps_its_copy_and_the_variables_stay(machine, environment, python):
    own = mocks.install(machine, "/opt/own", mocks.mock(CUSPARSE))
    add_wheel(machine, environment.site, mocks.mock(CUSPARSE))
    add_package(machine, environment.site, FUNCTION[CUSPARSE], mocks.mock(CUSPARSE), runpath("/opt/own"))
    lines = (IMPORT, "import os; os.system('env')")
    assert python(ACTIVATE, *lines) == python(*lines).ok()
    assert python(*lines)["from"] == own


@pytest.mark.parametrize("argument", ["'libnone.so'", "'a\\0b'", "3", "'libc.so.6', 'mode'"])
def test_a_bad_call_fails_as_it_did(python, argument):
    call = f"import ctypes; ctypes.CDLL({argument})"
    assert python(ACTIVATE, call).stderr.splitlines()[-1] == python(call).stderr.splitlines()[-1]


def test_under_run_it_leaves_the_work_to_the_follower(machine, environment, off_path):
    code = (
        f"import _imp; first = _imp.create_dynamic; {ACTIVATE}; assert _imp.create_dynamic is first; {IMPORT}"
    )
    command = environment.site / "cudashim/bin/cudashim"
    assert machine.run(command, "run", environment.python, "-c", code).ok()["from"] == off_path


def test_doctor_returns_what_the_command_prints(machine, environment, python, off_path):
    printed = machine.run(environment.site / "cudashim/bin/cudashim", "doctor", environment.python)
    assert off_path in printed.stdout
    assert python("import cudashim; print(repr(cudashim.doctor()))").ok().stdout == printed.stdout
    fields = "import cudashim; report = cudashim.doctor(); print(report.healthy, report.problems[0]['kind'])"
    assert python(fields).ok().lines == ["False off-path"]


@pytest.mark.parametrize(
    ("arguments", "message"), [("'--no such'", "--no such"), ("gpu='fast'", "is no GPU that cudashim knows")]
)
def test_doctor_raises_the_commands_complaint(python, arguments, message):
    assert ".Error: " in python(f"import cudashim; cudashim.doctor({arguments})").fails_with(message).stderr


@pytest.mark.parametrize("file", ["bin/cudashim", "lib/cudashim/libcudashim-follow.so"])
def test_a_damaged_installation_is_named(environment, python, file):
    (environment.site / "cudashim" / file).unlink()
    python(ACTIVATE).fails_with("Install")
