"""Programs that share resources with Direct3D or OpenGL, on the driver's stand-in."""

import pytest
from harness import elf, mocks
from harness.mocks import DRIVER
from harness.ways import stand_in

CALLS = (
    "cuD3D9CtxCreate_v2",
    "cuGraphicsD3D10RegisterResource",
    "cuGraphicsD3D11RegisterResource",
    "cuGraphicsGLRegisterBuffer",
    "cuWGLGetDevice",
)


def test_such_a_program_gets_the_same_driver_after_bundle(any_windows):
    windows = any_windows
    driver = windows.mock(DRIVER, functions=("cuInit", "cuCtxSynchronize", "cuLaunchKernel", *CALLS))
    app = windows.put("app", windows.client(driver, *CALLS))
    windows.put_in_system32(driver)
    before = windows.run(app, *CALLS).ok()
    assert [before[call] for call in CALLS] == ["0"] * len(CALLS)
    windows.cudashim("bundle", "--gpu-optional", app).ok()
    assert app.with_name("nvcuda.dll").read_bytes() == windows.stand_in(DRIVER).read_bytes()
    assert windows.run(app, *CALLS).ok().stdout.lower() == before.stdout.lower()


def test_it_links_and_starts_with_no_driver(windows):
    app = windows.put(
        "app", windows.program("client.c", mocks.listing(*CALLS), windows.tree / "lib/x64/cuda.lib")
    )
    assert windows.run(app, *CALLS).status != 0
    result = windows.cudashim("run", app, *CALLS).ok()
    assert [result[call] for call in CALLS] == ["100"] * len(CALLS)


@pytest.mark.parametrize(("name", "status"), [("cuD3D11GetDevice", 100), ("cuEventCreateFromEGLSync", 1)])
def test_the_look_up_has_this_systems_names(windows, name, status):
    source = windows.work / "look_up.c"
    source.write_text(
        "int cuGetProcAddress_v2(const char *, int (**)(void), int, long long, int *);\n"
        "int main(int count, char **words) { int (*found)(void) = 0;\n"
        "  cuGetProcAddress_v2(words[count - 1], &found, 12000, 0, 0); return found ? found() : 1; }\n"
    )
    app = windows.program(str(source), windows.tree / "lib/x64/cuda.lib")
    assert windows.run(windows.put("app", app, windows.stand_in(DRIVER)), name).status == status


def test_linux_has_none_of_windows_names():
    assert [name for name in elf.exports(stand_in(DRIVER)) if "D3D" in name or "WGL" in name] == []
