"""One kernel, as real toolkits build it in many ways. As a module, builds them all into the folder named."""

from __future__ import annotations

import ctypes
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .fixtures import SOURCES, rpath
from .paths import package

NVCC = {"12.4": "nvcc-12.4", "13.0": "toolkit-13.0", "13.2": "nvcc-13.2"}
KERNEL = b'extern "C" __global__ void mark(int *value) { *value = 42; }'
# The machine on which the outcomes below were seen. tests/gpu checks them again wherever it meets its like.
ARCHITECTURE, DRIVER_VERSION, DRIVER_LEVEL = 90, "580.178.04", 13000
OUTCOMES_OF_KIND = {"no-kernel-image": {"209", "500"}, "ptx-too-new": {"222"}}


@dataclass(frozen=True)
class Build:
    """The outcome is "runs", "jit" or CUDA's error number."""

    toolkit: str
    targets: str
    outcome: str
    flag: str = ""

    def __str__(self) -> str:
        return "-".join([self.toolkit, *self.targets.split()]) + self.flag.replace("=", "-")

    def make(self, folder: Path) -> Path:
        program = folder / str(self)
        if not program.exists():
            (self._with_nvcc if self.toolkit in NVCC else self._with_nvrtc)(program)
        return program

    def _with_nvcc(self, program: Path) -> None:
        codes = [f"-gencode=arch=compute_{name.split('_')[1]},code={name}" for name in self.targets.split()]
        toolkit = package(NVCC[self.toolkit])
        # The profile counts on links that only conda's whole toolkit has.
        target = toolkit / "targets/x86_64-linux"
        nvcc = [toolkit / "bin/nvcc", "--dont-use-profile", f"-ldir={toolkit}/nvvm/libdevice"]
        nvcc += [f"-I{target}/include", f"-L{target}/lib", *codes, *self.flag.split()]
        env = {"PATH": f"{toolkit}/bin:{toolkit}/nvvm/bin:/usr/bin:/bin", "CICC_PATH": f"{toolkit}/nvvm/bin"}
        subprocess.run([*nvcc, SOURCES / "launches_kernel.cu", "-o", program], env=env, check=True)

    def _with_nvrtc(self, program: Path) -> None:
        """conda-forge has no nvcc for CUDA 11, but it has the same compiler as a library."""
        libraries = package("torch") / "lib"
        code, fatbin = Path(f"{program}.code"), Path(f"{program}.fatbin")
        # NVRTC changes the locale of the process that it runs in.
        with ProcessPoolExecutor(1) as other:
            code.write_bytes(other.submit(_compile_with_nvrtc, libraries, self.targets).result())
        kind, number = self.targets.split("_")
        image = f"--image3=kind={'elf' if kind == 'sm' else 'ptx'},sm={number},file={code}"
        subprocess.run(
            [package("nvcc-12.4") / "bin/fatbinary", "-64", image, f"--create={fatbin}"], check=True
        )
        cudart = shutil.copy(libraries / "libcudart.so.11.0", program.parent)
        inputs = (f'-DCODE="{fatbin}"', SOURCES / "launches_kernel.c", cudart, rpath("$ORIGIN"))
        subprocess.run(["cc", *inputs, "-o", program], check=True)


MATRIX = (
    Build("11.8", "sm_90", "runs"),
    Build("11.8", "sm_80", "209"),
    Build("11.8", "compute_70", "jit"),
    Build("12.4", "sm_90", "runs"),
    Build("12.4", "sm_90a", "runs"),
    Build("12.4", "sm_86 sm_89", "209"),
    Build("12.4", "sm_52 compute_52", "jit"),
    Build("12.4", "sm_80", "500", "-rdc=true"),
    Build("13.0", "sm_90", "runs", "--compress-mode=none"),
    Build("13.0", "sm_80 sm_90", "runs", "-Xfatbin=-compress-all"),
    Build("13.0", "sm_90", "runs", "-rdc=true"),
    Build("13.0", "sm_80 compute_80", "jit", "-rdc=true"),
    Build("13.0", "compute_90", "jit", "-rdc=true"),
    Build("13.0", "sm_100 compute_100", "500", "-rdc=true"),
    Build("13.0", "sm_80", "209"),
    Build("13.0", "sm_100", "209"),
    Build("13.0", "sm_100f compute_100f", "209"),
    Build("13.0", "sm_89 sm_120 compute_120", "209"),
    Build("13.0", "sm_80 compute_80", "jit"),
    Build("13.0", "compute_75", "jit"),
    Build("13.0", "compute_90a", "jit"),
    Build("13.2", "sm_90 compute_90", "runs"),
    Build("13.2", "sm_100a", "209"),
    Build("13.2", "compute_90", "222"),
    Build("13.2", "sm_80 compute_80", "222"),
)


def foretold(report: dict) -> set[str]:
    """The outcomes that doctor's report on one program stands for."""
    if report["problems"]:
        (problem,) = report["problems"]
        return OUTCOMES_OF_KIND[problem["kind"]]
    (code,) = report["gpu_code"]
    return {code["verdict"]}


def _compile_with_nvrtc(libraries: Path, target: str) -> bytes:
    ctypes.CDLL(str(libraries / "libnvrtc-builtins.so.11.8"))
    nvrtc = ctypes.CDLL(str(libraries / "libnvrtc.so.11.2"))
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    what = "CUBIN" if target.startswith("sm") else "PTX"
    assert not nvrtc.nvrtcCreateProgram(ctypes.byref(program), KERNEL, b"mark.cu", 0, None, None)
    assert not nvrtc.nvrtcCompileProgram(program, 1, (ctypes.c_char_p * 1)(f"-arch={target}".encode()))
    assert not nvrtc[f"nvrtcGet{what}Size"](program, ctypes.byref(size))
    code = ctypes.create_string_buffer(size.value)
    assert not nvrtc[f"nvrtcGet{what}"](program, code)
    return code.raw if what == "CUBIN" else code.value


if __name__ == "__main__":
    for build in MATRIX:
        build.make(Path(sys.argv[1]).resolve())
