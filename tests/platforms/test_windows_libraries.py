"""The DLLs and their import libraries."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from harness import REPOSITORY, elf, mocks
from harness.mocks import CUSPARSE, DRIVER, FUNCTION, JITLINK, NVTX, USES_JITLINK
from harness.platforms import DLLS
from harness.ways import stand_in

LAYOUTS = [
    ("CUDA_PATH", "bin"),
    ("CUDA_PATH", "bin/x64"),
    ("CUDA_PATH_V12_4", "bin"),
    ("CONDA_PREFIX", "Library/bin"),
    ("CONDA_PREFIX", "Library/bin/x64"),
    ("VIRTUAL_ENV", "Lib/site-packages/nvidia/cusparse/bin"),
    ("VIRTUAL_ENV", "Lib/site-packages/nvidia/cu13/bin/x86_64"),
    ("VIRTUAL_ENV", "Lib/site-packages/torch/lib"),
    ("PATH", ""),
]
PROJECT = """cmake_minimum_required(VERSION 3.21)
project(app C)
find_package(cudashim REQUIRED)
add_executable(app app.c)
target_compile_definitions(app PRIVATE mainCRTStartup=main)
target_link_libraries(app cudashim::nvToolsExt)
add_custom_command(TARGET app POST_BUILD COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_RUNTIME_DLLS:app> .)
"""


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def app_for(windows, soname):
    return windows.put(
        "app", windows.client(windows.mock(soname), FUNCTION[soname]), windows.stand_in(soname)
    )


def microsoft_link(windows, source, library, *options):
    objects, program = windows.work / "app.obj", windows.work / "app/app.exe"
    program.parent.mkdir(exist_ok=True)
    target = ("--target=x86_64-pc-windows-msvc", "-ffreestanding", f"-I{windows.tree}/include")
    output_of("clang", *target, "-c", source, "-o", objects)
    flags = ("/nodefaultlib", "/subsystem:console", "/entry:mainCRTStartup", "/opt:ref", f"/out:{program}")
    output_of("lld-link", *flags, objects, windows.tree / "lib/x64" / library, *options)
    return program


def test_an_msvc_object_links_with_lld_link_and_a_tool_gets_its_ranges(windows):
    app = microsoft_link(windows, REPOSITORY / "tests/programs/no_runtime.c", "nvToolsExt64_1.lib")
    tool = windows.put("tool", windows.library("nvtx_tool.c", "libtool.so"))
    env = {"NVTX_INJECTION64_PATH": windows.native(tool)}
    assert windows.run(app, env=env).every("received") == []
    windows.put("app", windows.stand_in(NVTX))
    result = windows.run(app, env=env)
    assert [call.split()[0] for call in result.every("received")] == ["nvtxRangePushA", "nvtxRangePop"]
    assert result.status == 7


@pytest.mark.parametrize("soname", DLLS)
def test_every_name_links_and_loads(windows, soname):
    names = sorted(elf.listed_names(soname, "windows"))
    source = windows.work / "all.c"
    source.write_text("int mainCRTStartup(void) { return 0; }\n")
    library = Path(DLLS[soname]).with_suffix(".lib")
    app = microsoft_link(windows, source, library, *(f"/include:__imp_{name}" for name in names))
    assert sorted(re.findall(r"Symbol: (\w+)", output_of("llvm-readobj", "--coff-imports", app))) == names
    tables = output_of("llvm-readobj", "--coff-exports", windows.put("app", windows.stand_in(soname)))
    future_minors = set(elf.exports(stand_in(soname))) - elf.listed_names(soname)
    assert set(re.findall(r"Name: (\w+)", tables)) == {*names, *future_minors}
    windows.run(app).ok()


@pytest.mark.parametrize("library", ["cuda", "nvcuda"])
def test_mingw_links_the_import_library(windows, library):
    app = windows.client(windows.tree / f"lib/x64/{library}.lib", "cuInit")
    assert windows.run(windows.put("app", app, windows.stand_in(DRIVER)), "cuInit").ok()["cuInit"] == "100"


def test_nothing_is_needed_that_windows_lacks(windows):
    files = [*windows.tree.glob("bin/**/*.dll"), windows.command]
    needed = set(
        re.findall(r"Name: (\S+)", output_of("llvm-readobj", "--coff-imports", *files).lower().title())
    )
    assert len(files) > len(DLLS)
    assert needed == {"Kernel32.Dll", "Advapi32.Dll", "Msvcrt.Dll"}


def test_the_driver_in_system32(windows):
    real = windows.put_in_system32(windows.mock(DRIVER))
    assert windows.run(app_for(windows, DRIVER), "cuInit").ok()["from"].lower() == real
    assert windows.cudashim("which", "cuda").ok().stdout.lower() == f"{real}\n"


@pytest.mark.parametrize(("variable", "directory"), LAYOUTS)
def test_layouts(windows, variable, directory):
    real = windows.native(windows.put(f"root/{directory}", windows.mock(CUSPARSE)))
    env = {variable: windows.native(windows.work / "root")}
    assert windows.run(app_for(windows, CUSPARSE), "cusparseCreate", env=env).ok()["from"] == real
    assert windows.cudashim("which", "cusparse", env=env).ok().lines == [real]


def test_the_newest_toolkit_in_program_files(windows):
    toolkits = "files/NVIDIA GPU Computing Toolkit/CUDA"
    copies = [
        windows.put(f"{toolkits}/v{version}/bin", windows.mock(CUSPARSE)) for version in ("12.9", "12.10")
    ]
    # Wine sets this variable itself, whatever it is given.
    steps = (f"set:ProgramFiles={windows.native(windows.work / 'files')}", "cusparseCreate")
    assert windows.run(app_for(windows, CUSPARSE), *steps).ok()["from"] == windows.native(copies[1])


def for_32_bits(content):
    header = int.from_bytes(content[0x3C:0x40], "little")
    return content[: header + 4] + b"\x4c\x01" + content[header + 6 :]


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda content: b"", "an empty file"),
        (lambda content: content[:2000], "truncated"),
        (lambda content: b"MZ" + bytes(500), "not a shared library"),
        (lambda content: mocks.driver().read_bytes(), "built for another architecture"),
        (for_32_bits, "built for another architecture"),
    ],
)
def test_a_bad_dll_is_passed_over_with_a_reason(windows, damage, reason):
    real = windows.mock(CUSPARSE)
    windows.machine.put(windows.work / "bad" / real.name, damage(real.read_bytes()))
    env = {"CUDASHIM_PATH": ";".join(windows.native(windows.work / name) for name in ("bad", "good"))}
    windows.cudashim("which", "cusparse", env=env).fails_with(reason)
    good = windows.put("good", real)
    result = windows.run(
        app_for(windows, CUSPARSE), "cusparseCreate", env={**env, "CUDASHIM_DEBUG": "1"}
    ).ok()
    assert result["from"] == windows.native(good)
    assert reason in result.stderr


def test_a_dependency_that_lacks_an_import_is_passed_over(windows):
    """Wine would load it, and abort at the call."""
    newer = "__nvJitLinkCreate_12_4"
    fit = windows.mock(JITLINK, functions=(newer,))
    real = windows.mock(CUSPARSE, *mocks.forwarding(USES_JITLINK, newer), fit)
    windows.put("old", real, windows.mock(JITLINK))
    right = windows.put("new", fit)
    app = windows.put("app", windows.client(real, USES_JITLINK), windows.stand_in(CUSPARSE))
    env = {"CUDASHIM_PATH": ";".join(windows.native(windows.work / name) for name in ("old", "new"))}
    assert windows.run(app, USES_JITLINK, env=env).ok()["from"] == windows.native(right)


def test_a_bound_call_adds_one_jump(windows):
    real = windows.mock(DRIVER)
    app = windows.put("app", windows.program("one_bound_call.c", real), real)
    direct = int(windows.run(app).ok()["steps"])
    windows.put("app", windows.stand_in(DRIVER))
    env = {"CUDASHIM_PATH": windows.native(windows.put("real", real).parent)}
    assert int(windows.run(app, env=env).ok()["steps"]) - direct == 1


def test_the_api(windows):
    flags = (f"-I{windows.tree}/include", windows.tree / "lib/x64/cudashim.lib")
    app = windows.put("app", windows.program("../../examples/driver_version.c", *flags))
    windows.put("app", windows.tree / "bin/libcudashim.dll")
    assert "no real nvcuda.dll was found" in windows.run(app).ok().stderr
    windows.put_in_system32(windows.library("driver_habits.c", DRIVER, "-DAPI_VERSION=12040"))
    assert "12.4" in windows.run(app).ok().stdout


def test_the_cmake_package(windows):
    build, project = windows.work / "build", windows.work / "project"
    windows.machine.put(project / "app.c", REPOSITORY / "tests/programs/no_runtime.c")
    windows.machine.put(project / "CMakeLists.txt", PROJECT)
    cross = ("-DCMAKE_SYSTEM_NAME=Windows", f"-DCMAKE_C_COMPILER={windows.compiler}")
    output_of("cmake", "-GNinja", "-S", project, "-B", build, *cross, f"-DCMAKE_PREFIX_PATH={windows.tree}")
    output_of("cmake", "--build", build)
    assert windows.run(build / "app.exe").status == -2 % 256


def test_the_directory_that_the_program_set_goes_ahead_of_path(windows):
    real, other = (windows.put(name, windows.mock(CUSPARSE)) for name in ("set", "on path"))
    steps = (f"dll-directory:{windows.native(real.parent)}", "cusparseCreate")
    result = windows.run(app_for(windows, CUSPARSE), *steps, env={"PATH": windows.native(other.parent)})
    assert result.ok()["from"] == windows.native(real)


def test_a_function_that_another_dll_lacks(windows):
    """Windows has no way to ask its loader, so the files' own tables are compared."""
    runtime = windows.mock(mocks.CUDART, functions=("cudaMalloc",))
    newer, older = (windows.mock("libhelper.so", functions=(name,)) for name in ("newer", "older"))
    app = windows.put(
        "app",
        windows.program("client.c", mocks.listing("newer", "cudaMalloc"), newer, runtime),
        newer,
        runtime,
    )
    windows.run(app, "newer").ok()
    windows.cudashim("doctor", app).ok()
    windows.put("app", older)
    assert windows.run(app, "newer").status != 0
    (problem,) = json.loads(windows.cudashim("doctor", "--json", app).stdout)["problems"]
    assert problem["kind"] == "undefined-symbol" and "newer" in problem["detail"]
