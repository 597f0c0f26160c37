"""doctor on build folders that real CMake made, on ones written as on Windows, and on libtorch folders."""

import shlex

import pytest
from harness.cmake import PROJECTS, TIME_LIMIT_S, TORCH, Build, mock_nvtx, mock_toolkit, mock_torch
from harness.doctor import examine, paste
from harness.mocks import driver, link_stub

TOOLKIT = "find_package(CUDAToolkit REQUIRED)"
FIND_CUDA = "find_package(CUDA REQUIRED)"
NVTX_KIND = "build-needs-nvtoolsext"
CUDA = "C:/Program Files/NVIDIA GPU Computing Toolkit/CUDA"
MSVC = "C:/Program Files/Microsoft Visual Studio/2022/Community/VC/Tools/MSVC/14.38.33130/bin"
HEALTHY_ON_WINDOWS = {
    "CMAKE_CACHEFILE_DIR": "c:/Users/a b/app/build",
    "CMAKE_HOME_DIRECTORY": "C:/Users/a b/app",
    "CMAKE_GENERATOR": "Visual Studio 17 2022",
    "CMAKE_GENERATOR_PLATFORM": "",
    "CMAKE_LINKER": f"{MSVC}/Hostx86/x64/link.exe",
    "CUDA_NVCC_EXECUTABLE": f"{CUDA}/v12.2/bin/nvcc.exe",
    "CUDA_CUDART_LIBRARY": f"{CUDA}/v12.2/lib/x64/cudart.lib",
    "CUDA_nvToolsExt_LIBRARY": "CUDA_nvToolsExt_LIBRARY-NOTFOUND",
}


def problems(machine, path):
    return examine(machine, path)["problems"]


def kinds(machine, path):
    return [problem["kind"] for problem in problems(machine, path)]


def only(machine, path, kind):
    found = problems(machine, path)
    assert [problem["kind"] for problem in found] == [kind], found
    return found[0]


def bare_build(machine):
    return Build(machine, way="none", name="it's a $build")


def toolkit_with_stub(machine, *arguments):
    root = mock_toolkit(machine, *arguments)
    machine.put(f"{root}/lib64/stubs/libcuda.so", link_stub())
    return root


def add_nvtoolsext(machine, root):
    machine.put(f"{root}/include/nvToolsExt.h", "")
    for name in ("libnvToolsExt.so", "libnvToolsExt.so.1"):
        machine.put(f"{root}/lib64/{name}", mock_nvtx())


def cache_text(**entries):
    return "".join(
        f"//Help\n{key}:STRING={value}\n\n" for key, value in (HEALTHY_ON_WINDOWS | entries).items()
    )


def windows_folder(machine, **entries):
    machine.put("/opt/build/CMakeCache.txt", cache_text(**entries).replace("\n", "\r\n"))
    return "/opt/build"


@pytest.mark.parametrize("find", [TOOLKIT, FIND_CUDA, ""])
def test_searches_that_failed_and_matter_to_nobody(machine, find):
    mock_toolkit(machine, "12.2")
    build = bare_build(machine)
    build.configure(FIND=find, LINK="${CUDA_LIBRARIES}").ok()
    assert not find or "CUDA_nvToolsExt_LIBRARY-NOTFOUND" in (build.folder / "CMakeCache.txt").read_text()
    assert problems(machine, build.folder) == []


@pytest.mark.parametrize("style", ["required target", "search", "linked target", "fixed path"])
def test_libtorch_without_nvtoolsext_until_the_fix_is_pasted(machine, style):
    toolkit_with_stub(machine)
    build = bare_build(machine)
    assert build.configure(**mock_torch(machine) | {"STYLE": style}).status or build.compile().status
    paste(machine, only(machine, build.folder, NVTX_KIND)["fix"], time_limit_s=TIME_LIMIT_S).ok()
    assert problems(machine, build.folder) == []
    build.start().ok()


def test_libtorch_with_nvidias_nvtoolsext(machine):
    add_nvtoolsext(machine, toolkit_with_stub(machine, "11.8"))
    build = bare_build(machine)
    build.configure(**mock_torch(machine, 11), CUDA_TOOLKIT_ROOT_DIR="/usr/local/cuda").ok()
    assert problems(machine, build.folder) == []


@pytest.mark.parametrize(
    ("find", "link"), [(TOOLKIT, "CUDA::cuda_driver"), (FIND_CUDA, "${CUDA_CUDA_LIBRARY}"), ("", "cuda")]
)
def test_no_driver_to_link_until_the_fix_is_pasted(machine, find, link):
    mock_toolkit(machine)
    build = bare_build(machine)
    assert build.configure(FIND=find, LINK=link, CALLS="DRIVER").status or build.compile().status
    paste(machine, only(machine, build.folder, "no-driver-to-link")["fix"], time_limit_s=TIME_LIMIT_S).ok()
    assert problems(machine, build.folder) == []
    assert build.start().ok()["cuInit"] == "100"


def test_a_project_that_links_nothing_misses_no_driver(machine):
    mock_toolkit(machine)
    build = bare_build(machine)
    build.configure(FIND=f"enable_language(C)\n{TOOLKIT}", LANGUAGE="NONE").ok()
    assert problems(machine, build.folder) == []


def test_a_driver_that_the_linker_finds(machine):
    machine.put("/opt/a b/libcuda.so", driver())
    build = bare_build(machine)
    build.configure(FIND='link_directories("/opt/a b")', LINK="cuda", CALLS="DRIVER").ok()
    build.compile().ok()
    assert problems(machine, build.folder) == []


def test_32_bits_on_linux(machine):
    mock_toolkit(machine)
    build = bare_build(machine)
    build.configure(FIND=TOOLKIT, CMAKE_C_FLAGS="-m32", CMAKE_TRY_COMPILE_TARGET_TYPE="STATIC_LIBRARY")
    assert "CMAKE_C_FLAGS=-m32" in only(machine, build.folder, "32-bit-build")["detail"]


@pytest.mark.parametrize(
    ("variable", "file"),
    [("CUDA_CUDART", "libcudart.so"), ("CUDA_cudart_static_LIBRARY", "libcudart_static.a")],
)
def test_libraries_of_another_toolkit(machine, variable, file):
    mock_toolkit(machine, "12.2")
    other = mock_toolkit(machine, "11.8", "/opt/other")
    build = bare_build(machine)
    build.configure(FIND=TOOLKIT, **{variable: f"{other}/lib64/{file}"}).ok()
    problem = only(machine, build.folder, "mixed-toolkits")
    assert "from CUDA 12.2, but the libraries are from CUDA 11.8" in problem["detail"]
    assert "-DCUDAToolkit_ROOT=/usr/local/cuda" in shlex.split(problem["fix"])


@pytest.mark.parametrize("generator", ["Ninja", "Ninja Multi-Config", "Unix Makefiles"])
def test_two_runtimes_until_the_fix_is_pasted(machine, generator):
    mock_toolkit(machine)
    build = bare_build(machine)
    options = (f"-DFIND={FIND_CUDA}\n{TOOLKIT}", "-DLINK=${CUDA_LIBRARIES};CUDA::cudart")
    machine.run("cmake", "-G", generator, "-S", PROJECTS / "toolkit", "-B", build.folder, *options).ok()
    problem = problems(machine, build.folder)[0]
    assert problem["kind"] == "two-runtimes" and "app links both" in problem["detail"]
    # CMake keeps only the first line of a value in its cache.
    paste(machine, f'{problem["fix"]} "$@"', options[0], time_limit_s=TIME_LIMIT_S).ok()
    assert problems(machine, build.folder) == []


def test_each_runtime_in_a_link_of_its_own(machine):
    mock_toolkit(machine)
    build = bare_build(machine)
    find = f"{TOOLKIT}\nadd_executable(other app.c)\ntarget_link_libraries(other CUDA::cudart_static)"
    build.configure(FIND=find, LINK="CUDA::cudart").ok()
    assert problems(machine, build.folder) == []


def test_a_toolkit_of_another_major_than_libtorchs(machine):
    mock_toolkit(machine)
    older = mock_toolkit(machine, "11.8", "/usr/local/cuda-11.8")
    build = Build(machine)
    build.configure(**mock_torch(machine, 11)).ok()
    problem = only(machine, build.folder, "libtorch-toolkit")
    assert "built with CUDA 11, but the toolkit is CUDA 13.0" in problem["detail"]
    assert f"-DCUDA_TOOLKIT_ROOT_DIR={older}" in shlex.split(problem["fix"])


@pytest.mark.parametrize(
    ("setting", "value", "cure"),
    [
        ("CMAKE_CUDA_ARCHITECTURES", "35;80-real;90", "80;90"),
        ("CMAKE_CUDA_ARCHITECTURES", "35", "50"),
        ("TORCH_CUDA_ARCH_LIST", "3.5 8.6", "8.6"),
        ("TORCH_CUDA_ARCH_LIST", "Kepler", "5.0"),
        ("CMAKE_CUDA_FLAGS", "-O2 -gencode arch=compute_35,code=sm_35 -arch=sm_80", "-O2 -arch=sm_80"),
    ],
)
def test_dropped_architectures(machine, setting, value, cure):
    problem = only(machine, windows_folder(machine, **{setting: value}), "dropped-architecture")
    assert "CUDA 12.2 no longer compiles for compute_35\n" in problem["detail"]
    assert shlex.split(problem["fix"]) == ["cmake", f"-D{setting}={cure}", "c:/Users/a b/app/build"]
    assert problems(machine, windows_folder(machine, **{setting: cure})) == []


@pytest.mark.parametrize(
    ("entries", "cure"),
    [
        ({"CMAKE_GENERATOR_PLATFORM": "Win32"}, "-A x64"),
        ({"CMAKE_GENERATOR": "Visual Studio 15 2017"}, "-A x64"),
        ({"CMAKE_GENERATOR": "Ninja", "CMAKE_EXE_LINKER_FLAGS": "/machine:X86"}, "x64 Native Tools"),
        ({"CMAKE_GENERATOR": "Ninja", "CMAKE_C_COMPILER": rf"{MSVC}\HostX86\x86\cl.exe"}, "x64 Native Tools"),
    ],
)
def test_32_bits_on_windows(machine, entries, cure):
    folder = windows_folder(machine, CUDA_cuda_driver_LIBRARY="X-NOTFOUND", **entries)
    problem = only(machine, folder, "32-bit-build")
    assert cure in problem["fix"] or f"remark: from the {cure}" in problem["detail"]
    assert shlex.split(problem["fix"])[:3] == ["cmake", "-S", "C:/Users/a b/app"]


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ({}, []),
        ({"CMAKE_GENERATOR": "Visual Studio 15 2017 Win64"}, []),
        ({"CMAKE_GENERATOR": "Visual Studio 15 2017", "CMAKE_GENERATOR_PLATFORM": "x64"}, []),
        ({"CUDA_CUDART_LIBRARY": f"{CUDA}/v11.8/lib/x64/cudart.lib"}, ["mixed-toolkits"]),
        ({"CUDA_LIBRARIES": f"{CUDA}/v12.2/lib/x64/cudart.lib;cudart_static.lib"}, ["two-runtimes"]),
        ({"CMAKE_GENERATOR_TOOLSET": "cuda=11.8"}, ["mixed-toolkits"]),
        ({"Torch_DIR": "C:/libtorch/share/cmake/Torch"}, [NVTX_KIND]),
        ({"Torch_DIR": "C:/libtorch/share/cmake/Torch", "FIND_PACKAGE_MESSAGE_DETAILS_Torch": "[v()]"}, []),
        ({"Torch_DIR": "C:/libtorch-2.1.0+cu118/share/cmake/Torch"}, [NVTX_KIND, "libtorch-toolkit"]),
    ],
)
def test_caches_from_windows(machine, entries, expected):
    mock_toolkit(machine)
    assert kinds(machine, windows_folder(machine, **entries)) == expected


@pytest.mark.parametrize(("runtime", "count"), [("cudart_static", 1), ("cudart", 0)])
def test_two_runtimes_in_a_visual_studio_project(machine, runtime, count):
    folder = windows_folder(machine)
    libraries = rf"{CUDA}\v12.2\lib\x64\cudart.lib;cudadevrt.lib;{runtime}.lib"
    link = f"<Link>\r\n  <AdditionalDependencies>{libraries}</AdditionalDependencies>\r\n</Link>\r\n"
    machine.put(f"{folder}/src/app.vcxproj", "\ufeff" + link * 2)
    machine.symlink(f"{folder}/src/circle", "..")
    found = problems(machine, folder)
    assert ["-DCMAKE_CUDA_RUNTIME_LIBRARY=Shared" in problem["fix"] for problem in found] == [True] * count


def test_two_entries_that_differ_only_in_case(machine):
    old, new = (f"{CUDA}/v{release}/lib/x64/cudart.lib" for release in ("11.8", "12.2"))
    folder = windows_folder(machine, CUDA_CUDART_LIBRARY=old, CUDA_cudart_LIBRARY=new)
    assert f"CUDA_CUDART_LIBRARY={old}" in only(machine, folder, "mixed-toolkits")["detail"]


def test_rules_past_the_limit_are_owned_up_to(machine):
    folder = windows_folder(machine)
    machine.put(f"{folder}/build.ninja", "#\n" * 300_000)
    assert "not every link was checked" in examine(machine, folder)["unknown"][0]


@pytest.mark.parametrize("spell", [str.lower, str.upper, lambda text: "\ufeff" + text])
def test_spellings_of_a_cache(machine, spell):
    text = cache_text(CMAKE_GENERATOR_PLATFORM="Win32", CUDA_CUDART=f"{CUDA}/v11.8/lib/x64/cudart.lib")
    assert kinds(machine, machine.put("/opt/b/cmakecache.txt", spell(text))) == [
        "32-bit-build",
        "mixed-toolkits",
    ]


@pytest.mark.parametrize("content", [b"", b"a note: x=1\n", cache_text().encode("utf-16")])
def test_what_is_no_cache(machine, content):
    result = machine.cudashim("doctor", "--json", machine.put("/opt/b/CMakeCache.txt", content))
    assert (result.status, result.stdout) == (
        2,
        "",
    ) and "cannot read '/opt/b/CMakeCache.txt'" in result.stderr


@pytest.mark.parametrize(
    ("release", "has_nvtx", "expected"),
    [
        ("12.4", True, set()),
        ("12.9", False, {NVTX_KIND}),
        ("13.0", False, {NVTX_KIND, "libtorch-toolkit"}),
        (None, False, set()),
    ],
)
def test_a_libtorch_folder(machine, release, has_nvtx, expected):
    mock_torch(machine, 12)
    root = release and mock_toolkit(machine, release)
    if has_nvtx:
        add_nvtoolsext(machine, root)
    assert set(kinds(machine, TORCH)) & {NVTX_KIND, "libtorch-toolkit"} == expected


def test_a_toolkit_without_nvtoolsext_is_only_a_note(machine):
    root = mock_toolkit(machine)
    assert "has no nvToolsExt" in machine.cudashim("doctor", "--verbose").ok().stdout
    add_nvtoolsext(machine, root)
    assert "has no nvToolsExt" not in machine.cudashim("doctor").ok().stdout
