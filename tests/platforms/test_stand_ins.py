"""What every stand-in does on every platform. The Windows ones are built twice: by MinGW and by clang-cl."""

import re

import pytest
from harness import elf, mocks
from harness.mocks import CUBLAS, CUDART, CUSPARSE, DRIVER, FUNCTION, JITLINK, NVTX, USES_JITLINK
from harness.platforms import DLLS
from harness.stand_ins import ANSWERS

every_library = pytest.mark.parametrize("soname", FUNCTION)
MOST_BYTES = 10_000_000


def start(platform, program, soname, real=None, *steps, folder="real", env=None):
    """The stand-in is beside the program, and the real library in CUDASHIM_PATH."""
    app = platform.put("app", program, platform.stand_in(soname))
    if real:
        platform.put(folder, real)
    return platform.run(
        app, *steps, env={"CUDASHIM_PATH": platform.native(platform.work / folder), **(env or {})}
    )


def client(platform, soname):
    return platform.client(platform.mock(soname), ANSWERS[soname].function)


@pytest.mark.parametrize("soname", [soname for soname in DLLS if soname != NVTX])
def test_it_answers_with_no_real_library_and_binds_to_one(platform, soname):
    row, app = ANSWERS[soname], client(platform, soname)
    assert platform.run(platform.put("app", app)).status != 0
    result = start(platform, app, soname, None, row.function, row.function).ok()
    assert result.every(row.function) == 2 * [str(row.no_library[1])]
    complaint = f"cudashim: no real {platform.file(soname)} was found; run `cudashim doctor` for the cure\n"
    assert result.stderr == ("" if row.is_silent else complaint)
    bound = start(platform, app, soname, platform.mock(soname), row.function).ok()
    assert bound["from"] == platform.native(platform.work / "real" / platform.file(soname))


def test_kernels_are_registered_quietly_or_with_the_real_runtime(platform):
    real = platform.library("mock_runtime.c", CUDART)
    app = platform.program("registers_kernels.c", real)
    asking = start(platform, app, CUDART, None, "count").ok()
    assert (asking["handle"], asking["count"]) == ("some", "100 0 no CUDA-capable device is detected")
    assert asking.stderr == ""
    launching = start(platform, app, CUDART, None, "count", "launch", "launch").ok()
    assert launching["launch"].startswith("100 ")
    assert launching.stderr.count("\n") == 1 and platform.file(CUDART) in launching.stderr
    bound = start(platform, app, CUDART, real, "count", "launch").ok()
    assert (bound["count"], bound["launch"], bound.stderr) == ("0 1 real", "0 -1 real", "")


def test_a_function_with_no_status_answers_in_its_own_type(platform):
    blas = ("cublasSdot", "cublasDznrm2", "cublasCdotu", "cublasZdotc", "cublasIsamax", "cublasGetError")
    needs = platform.mock(CUBLAS, functions=blas), platform.mock(CUDART, functions=("cudaCreateChannelDesc",))
    platform.put("app", platform.stand_in(CUDART))
    result = start(platform, platform.program("typed_answers.c", *needs), CUBLAS).ok()
    assert (result["format"], result["index"], result["status"]) == ("8 16 24 32 2", "0", "1")
    assert result.every("result") == 6 * ["none"]


def test_all_stand_ins_together_are_small(platform):
    patterns = ("lib/cudashim/*.so.*", "bin/x64/*.dll", "lib/x64/*.lib")
    sizes = [file.stat().st_size for pattern in patterns for file in platform.tree.glob(pattern)]
    assert len(sizes) >= len(ANSWERS)
    assert sum(sizes) <= MOST_BYTES


@pytest.mark.parametrize("dll", ["cupti64_2022.3.0.dll", "cupti64_2024.1.1.dll", "cupti64_2026.1.0.dll"])
def test_cuptis_dll_is_stood_in_for_under_each_releases_name(windows, dll):
    real = windows.mock(dll, functions=("cuptiSubscribe",))
    app = windows.put("app", windows.client(real, "cuptiSubscribe"))
    assert windows.run(app).status != 0
    alone = windows.cudashim("run", app, "cuptiSubscribe").ok()
    assert alone["cuptiSubscribe"] == "15" and f"no real {dll} " in alone.stderr
    windows.cudashim("bundle", "--stand-ins-only", app).ok()
    elsewhere = windows.put("real", real)
    bound = windows.run(app, "cuptiSubscribe", env={"CUDASHIM_PATH": windows.native(elsewhere.parent)})
    assert bound.ok()["from"] == windows.native(elsewhere)


@every_library
@pytest.mark.parametrize("reals", ["-DVARIADIC_REALS", "-DLEADING_REALS"])
def test_arguments_and_errors_survive_32_racing_first_calls(platform, soname, reals):
    flags = (f"-DFUNCTION={FUNCTION[soname]}", reals)
    # That build has another C runtime than the fixtures, and so another errno.
    separate = ["-DSEPARATE_RUNTIMES"] if platform.tree.name.endswith("clang-cl") else []
    real = platform.library("mock_arguments.c", soname, *flags, *separate)
    assert (
        start(platform, platform.program("racing_calls.c", *flags, real), soname, real).ok()["intact"] == "32"
    )


def test_a_function_that_the_real_library_lacks(platform):
    app = platform.client(
        platform.mock(DRIVER, functions=("cuInit", "cuMemFree_v2")), "cuInit", "cuMemFree_v2"
    )
    result = start(platform, app, DRIVER, platform.mock(DRIVER), "cuMemFree_v2", "cuInit").ok()
    assert (result["cuMemFree_v2"], result["cuInit"]) == ("801", "0")


@pytest.mark.parametrize("eager", ["0", "1"])
def test_a_first_call_from_a_constructor(platform, eager):
    real = platform.mock(DRIVER)
    plug_in = platform.put("app", platform.library("calls_at_load.c", "libplug.so", real))
    app = platform.program("loads_meanwhile.c", real)
    result = start(platform, app, DRIVER, real, platform.native(plug_in), env={"CUDASHIM_EAGER": eager}).ok()
    assert (result["at_load"], result["in_main"]) == ("0", "0")


def test_an_unwinder_walks_through_a_first_call(platform):
    real = platform.library("mock_backtrace.c", DRIVER)
    frames = start(platform, client(platform, DRIVER), DRIVER, real, "cuInit").ok().every("frame")
    assert re.search(r"real.*cuda.*app.\w*cuda.*app.client", " ".join(frames))


def test_a_copy_that_finds_itself_goes_on(platform):
    folders = [platform.work / name for name in ("app", "twin", "real")]
    env = {"CUDASHIM_PATH": platform.separator.join(map(platform.native, folders))}
    platform.put("twin", platform.stand_in(DRIVER))
    assert start(platform, client(platform, DRIVER), DRIVER, None, "cuInit", env=env).ok()["cuInit"] == "100"
    result = start(platform, client(platform, DRIVER), DRIVER, platform.mock(DRIVER), "cuInit", env=env)
    assert result.ok()["from"] == platform.native(folders[2] / platform.file(DRIVER))


def test_a_path_with_spaces_and_accents(platform):
    folder = "Zoë's café 日本"
    result = start(platform, client(platform, DRIVER), DRIVER, platform.mock(DRIVER), "cuInit", folder=folder)
    assert result.ok()["from"] == platform.native(platform.work / folder / platform.file(DRIVER))


def test_the_current_directory_is_never_searched(platform):
    platform.put(platform.machine.cwd, platform.mock(DRIVER))
    assert start(platform, client(platform, DRIVER), DRIVER, None, "cuInit").ok()["cuInit"] == "100"


def test_a_dependency_is_loaded_first_from_wherever_it_is(platform):
    jitlink = platform.mock(JITLINK)
    real = platform.mock(CUSPARSE, *mocks.forwarding(USES_JITLINK, FUNCTION[JITLINK]), jitlink)
    elsewhere = platform.put("toolkit/bin" if platform.separator == ";" else "toolkit/lib64", jitlink)
    env = {"CUDA_PATH": platform.native(platform.work / "toolkit")}
    result = start(platform, platform.client(real, USES_JITLINK), CUSPARSE, real, USES_JITLINK, env=env)
    assert result.ok()["from"] == platform.native(elsewhere)


def test_it_outlives_being_closed(platform):
    ours = platform.put("ours", platform.stand_in(DRIVER))
    use = (f"open:{platform.native(ours)}", "cuInit", "close")
    result = start(platform, platform.program("client.c"), NVTX, platform.mock(DRIVER), *use, *use).ok()
    assert result.every("cuInit") == ["0", "0"]


def test_a_tool_receives_every_nvtx_call(platform):
    names = elf.listed_names(NVTX)
    app = platform.program("nvtx_client.c", platform.mock(NVTX, functions=tuple(sorted(names))))
    assert start(platform, app, NVTX).ok()["nvtxRangePushA"] == "-2"
    tool = platform.put("tool", platform.library("nvtx_tool.c", "libtool.so"))
    result = start(platform, app, NVTX, env={"NVTX_INJECTION64_PATH": platform.native(tool)}).ok()
    assert {call.split()[0] for call in result.every("received")} == names - {"nvtxGetExportTable"}
