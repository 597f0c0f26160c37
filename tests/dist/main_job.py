"""A program that needs the lost nvToolsExt, an absent driver, and real cuSPARSE in the HPC SDK."""

from harness import REPOSITORY, mocks, package, prefix, program
from harness.mocks import CUSPARSE, JITLINK, NVTX

SDK = "/opt/nvidia/hpc_sdk/Linux_x86_64/24.5"
STEPS = ("cuInit", "nvtxRangePop", "cusparseCreateMatDescr")
ANSWERS = ["100", "-2", "0"]


def files():
    """Each path with its content."""
    needs = (
        mocks.driver(),
        mocks.mock(NVTX, functions=STEPS[1:2]),
        mocks.mock(CUSPARSE, functions=STEPS[2:]),
    )
    return {
        "/app/app": program("client.c", mocks.listing(*STEPS), *needs),
        f"{SDK}/math_libs/12.4/lib64/{CUSPARSE}": package("cusparse-12.3") / "lib" / CUSPARSE,
        f"{SDK}/cuda/12.4/lib64/{JITLINK}": package("nvjitlink-12.4") / "lib" / JITLINK,
    }


def answers(result):
    return [result.ok()[step] for step in STEPS]


def does_the_main_job(machine, tree, command=None, libdir="lib"):
    for path, content in files().items():
        machine.put(path, content)
    for directory in (prefix(), REPOSITORY):
        machine.unshare(directory)
    machine.run("/app/app").fails_with("cannot open shared object file")
    assert answers(machine.run(command or tree / "bin/cudashim", "run", "/app/app", *STEPS)) == ANSWERS
    stand_ins = {"LD_LIBRARY_PATH": tree / libdir / "cudashim"}
    assert answers(machine.run("/app/app", *STEPS, env=stand_ins)) == ANSWERS
