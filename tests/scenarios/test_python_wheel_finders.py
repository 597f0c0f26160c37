"""CuPy opens NVIDIA's wheels by path from release 14 on, and did not before."""

from harness import mocks
from harness.doctor import only_problem
from harness.mocks import CUSPARSE
from harness.python import add_package, add_wheel, venv

PRINT_ENVIRONMENT = "import os; print(sorted(os.environ.items()))"


def with_cupy(machine, loader_source):
    environment = venv(machine)
    add_package(machine, environment.site, "cusparseCreate", mocks.mock(CUSPARSE), name="cupy_backends")
    machine.put(environment.site / "cupy_backends/cuda/libs/__init__.py", loader_source)
    return environment


def test_a_release_that_finds_the_wheels_is_left_alone(machine):
    environment = with_cupy(machine, "from cuda import pathfinder\n")
    wheel = add_wheel(machine, environment.site, mocks.mock(CUSPARSE))
    add_wheel(machine, environment.site, mocks.jitlink(12, 4))
    assert wheel in machine.cudashim("doctor", "--verbose", environment.root).ok().stdout
    command = (environment.python, "-c", PRINT_ENVIRONMENT)
    assert machine.cudashim("run", *command).ok().stdout == machine.run(*command).ok().stdout


def test_it_cannot_find_a_wheel_that_is_not_there(machine):
    environment = with_cupy(machine, "from cuda import pathfinder\n")
    assert only_problem(machine, environment.root)["kind"] == "missing"


def test_an_older_release_needs_the_cure(machine):
    environment = with_cupy(machine, "")
    add_wheel(machine, environment.site, mocks.mock(CUSPARSE))
    assert only_problem(machine, environment.root)["kind"] == "off-path"
