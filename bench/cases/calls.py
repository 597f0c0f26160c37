"""Instructions per call, in one program that gets NVIDIA's library or ours."""

from collections.abc import Iterator

from measure import BenchError, Command, Row
from workbench import CUBLAS, CUDART, CUSPARSE, DRIVER, NVJITLINK, NVTX, Workbench, library_path

# The label, the library, the function of calls.h, and the instructions that we may add.
CALLS = (
    ("bound call: cuDriverGetVersion", DRIVER, "driver_version", 1),
    ("bound call: nvJitLinkVersion", NVJITLINK, "nvjitlink_version", 1),
    ("bound call: cusparseGetProperty", CUSPARSE, "cusparse_version", 1),
    ("bound call: cublasGetProperty", CUBLAS, "cublas_version", 1),
    ("bound call: cudaRuntimeGetVersion", CUDART, "runtime_version", 1),
    ("NVTX: nvtxRangePushA and nvtxRangePop", NVTX, "nvtx_range", 0),
    ("NVTX: nvtxMarkA", NVTX, "nvtx_mark", 0),
)


def rows(bench: Workbench) -> Iterator[Row]:
    for name, library, call, allowed in CALLS:
        program = bench.program("repeat_call", library, call)
        real, real_report = Command([program], library_path(*library.directories)).instructions("repeat")
        path = library_path(bench.stand_ins, *library.directories)
        ours, report = Command([program], path).instructions("repeat")
        bench.require_stand_in(library, report)
        if report["answer"] != real_report["answer"]:
            raise BenchError(f"{name} gives {report['answer']}, and NVIDIA's gives {real_report['answer']}")
        real, ours = (round(count / int(report["calls"])) for count in (real, ours))
        added = ours - real
        yield Row(name, f"{real} instr", f"{ours} instr", f"{added:+}", f"<= {allowed:+}", added > allowed)
