"""Imports that a helper loads at their first call."""

import pytest
from harness import mocks
from harness.doctor import examine
from harness.mocks import CUSPARSE, DRIVER, NVTX
from harness.windows import delayed, delaying, faults, report, toolkit_with

DLL, CALL = "cusparse64_12.dll", "cusparseCreate"


def program(windows, dll=DLL, function=CALL):
    return windows.put("app", delaying("client.c", "client.exe", dll, (function,), mocks.listing(function)))


def real(windows):
    return windows.mock(CUSPARSE, "-DSTATUS=55")


def is_cured(windows, app, env, call=CALL, answer="55"):
    assert windows.run(app, call, env=env).status != 0
    assert windows.cudashim("run", app, call, env=env).ok()[call] == answer
    windows.cudashim("bundle", app, env=env).ok()
    assert windows.run(app, call).ok()[call] == answer
    return faults(windows, app) == []


@pytest.mark.parametrize("linker", ["lld", "gnu"])
def test_off_the_path(windows, linker):
    app = (
        program(windows) if linker == "lld" else windows.put("app", windows.client(delayed(DLL, CALL), CALL))
    )
    env = toolkit_with(windows, real(windows))
    windows.run(app).ok()
    assert faults(windows, app, env=env) == [("off-path", DLL)]
    assert is_cured(windows, app, env)


def test_a_copy_without_the_function_is_ahead(windows):
    app = program(windows, DLL.upper())
    env = toolkit_with(windows, real(windows))
    env["PATH"] = windows.native(
        windows.put("old", windows.mock(CUSPARSE, functions=("cusparseOld",))).parent
    )
    assert faults(windows, app, env=env) == [("shadowed", DLL.upper())]
    assert faults(windows, app, env={"PATH": env["PATH"]}) == [("too-old", DLL.upper())]
    assert is_cured(windows, app, env)


def test_one_that_is_nowhere_is_remarked_on_and_not_stood_in_for(windows):
    app = program(windows)
    for found in (report(windows, app), examine(windows.machine, app)):
        assert (found["problems"], [note for note in found["notes"] if DLL in note] != []) == ([], True)
    assert windows.cudashim("env", app).ok().stdout == ""
    assert windows.cudashim("bundle", app).ok().lines[0] == "nothing to add"


def test_nvtoolsext_is_supplied(windows):
    app = program(windows, windows.file(NVTX), "nvtxRangePop")
    assert faults(windows, app) == [("missing", windows.file(NVTX))]
    assert is_cured(windows, app, {}, "nvtxRangePop", "-2")


def test_an_absent_driver_stays_an_answer_unless_the_gpu_is_optional(windows):
    app = program(windows, "nvcuda.dll", "cuInit")
    found = report(windows, app)
    assert (found["problems"], any("--gpu-optional" in note for note in found["notes"])) == ([], True)
    assert windows.cudashim("run", app, "open:nvcuda.dll").status != 0
    assert windows.cudashim("run", "--gpu-optional", app, "cuInit").ok()["cuInit"] == "100"
    newer = program(windows, "nvcuda.dll", "cuFromTheFuture")
    windows.cudashim("run", "--gpu-optional", newer, "open:nvcuda.dll").fails_with("it lacks cuFromTheFuture")


def test_a_driver_may_lack_a_function_but_its_stand_in_may_not(windows):
    driver = windows.mock(DRIVER)
    windows.put_in_system32(driver)
    newer = program(windows, "nvcuda.dll", "cuFromTheFuture")
    assert faults(windows, newer) == []
    plain = windows.work / "app/plain.exe"
    windows.machine.put(plain, windows.client(driver, "cuInit"))
    assert "it lacks cuFromTheFuture" in windows.cudashim("bundle", "--gpu-optional", plain).ok().stderr
    assert not plain.with_name("nvcuda.dll").exists()


def test_what_a_delayed_dll_needs(windows):
    backend = windows.mock("libgpu.so", real(windows), *mocks.forwarding("work", CALL), functions=("a",))
    app = program(windows, "gpu.dll", "work")
    windows.put("app", backend)
    assert faults(windows, app) == [("missing", DLL)]
    assert is_cured(windows, app, toolkit_with(windows, real(windows)), "work")


def test_a_plug_ins_helper_does_not_look_beside_the_plug_in(windows):
    flags = ("-shared", *mocks.forwarding("work", CALL))
    plug_in = windows.put("app/plugins", delaying("mock.c", "plug.dll", DLL, (CALL,), *flags))
    app = windows.put("app", windows.program("client.c"))
    steps = (f"open:{windows.native(plug_in)}", "work")
    assert windows.run(app, *steps).status != 0
    windows.cudashim("bundle", app.parent, env=toolkit_with(windows, real(windows))).ok()
    assert windows.run(app, *steps).ok()["from"] == windows.native(app.with_name(DLL))


def test_a_name_that_only_looks_like_nvidias(windows):
    cudart = windows.mock("cudart64_12.dll", functions=("cudaFree",))
    both = mocks.listing("cudaFree", "cudaHelper")
    app = windows.put(
        "app", windows.program("client.c", both, cudart, delayed("own.dll", "cudaHelper")), cudart
    )
    assert faults(windows, app) == []
