"""CUDA builds do their CPU work with every library of NVIDIA's deleted, and get the results that they got."""

from pathlib import Path

import pytest
from field_states import NVIDIAS, Scene, healthy
from harness import Machine, package, prefix

TIME_LIMIT_S = 240
WORK = Path(__file__).with_name("cpu")
# The package set, the file to start, and whether it needs one of the deleted libraries for that.
# PyCUDA has no CPU path.
PROGRAMS = [
    pytest.param("torch", "bin/python", True, marks=pytest.mark.in_ci),
    pytest.param("field-llama", "bin/llama-simple", True, marks=pytest.mark.in_ci),
    pytest.param("field-openmm", "bin/python", False, marks=pytest.mark.in_ci),
    ("field-torch", "bin/python", True),
    ("field-jax", "bin/python", False),
    ("field-cupy", "bin/python", True),
    ("field-numba", "bin/python", False),
    ("field-onnxruntime", "bin/python", False),
    ("field-faiss", "bin/python", True),
    ("field-xgboost", "bin/python", True),
    ("field-gromacs", "bin/gmx", True),
    ("field-ucx", "bin/ucx_info", False),
    ("field-ffmpeg", "bin/ffmpeg", False),
    ("field-colmap", "bin/colmap", True),
]


def command_for(name, start):
    stem = name.removeprefix("field-")
    return (
        (start, "-B", WORK / f"{stem}_cpu.py")
        if start.name == "python"
        else ("sh", WORK / f"{stem}.sh", start)
    )


def silent_result(machine, *command):
    result = machine.run(*command, time_limit_s=TIME_LIMIT_S).ok()
    # That one asks for the GPU outright, and is told why it cannot have it.
    assert "cudashim:" not in result.stderr or "onnxruntime" in str(command[-1])
    assert result["result"]
    return result["result"]


def result_with_real_libraries(machine, root, copy, command):
    other = Machine(machine.work.parent / "intact")
    scene = Scene(other, root, copy, "")
    other.show_as(copy, root)
    try:
        healthy(scene)
        return silent_result(other, *command)
    finally:
        scene.clear()
        other.remove_large_files()


def bundled_result(machine, name, root, start, *options):
    """Where cudashim is gone."""
    made = machine.cudashim("bundle", *options, root, time_limit_s=TIME_LIMIT_S)
    try:
        launcher = root / f"{start}-cudashim"
        machine.unshare(prefix())
        return made, silent_result(
            machine, *command_for(name, launcher if str(launcher) in made.stdout else root / start)
        )
    finally:
        machine.share(prefix())
        machine.cudashim("bundle", "--undo", root).ok()


@pytest.mark.parametrize(("name", "start", "fails"), PROGRAMS)
def test_cpu_work_with_nothing_of_nvidias(machine, copy_of, name, start, fails):
    root = package(name)
    command = command_for(name, root / start)
    expected = result_with_real_libraries(machine, root, copy_of(root), command)
    machine.show_as(copy_of(root), root)
    plain = machine.run(*command, time_limit_s=TIME_LIMIT_S)
    assert (plain.status != 0) == fails, plain
    assert not fails or NVIDIAS.search(plain.stderr) or "libcuda.so.1" in plain.stderr, plain

    run = (prefix() / "bin/cudashim", "run")
    # Each is imported, or started by a script.
    options = ["--gpu-optional"] * fails
    if options:
        machine.run(*run, *command, time_limit_s=TIME_LIMIT_S).fails_with("cudashim run --gpu-optional")
    assert silent_result(machine, *run, *options, *command) == expected
    made, result = bundled_result(machine, name, root, start, *options)
    assert result == expected
    assert not fails or "The program starts, but cannot use" in made.stderr
    made, result = bundled_result(machine, name, root, start, "--stand-ins-only")
    assert result == expected
    made.ok()
