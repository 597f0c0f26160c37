"""What this machine has: a GPU, its driver and a toolkit. As a script, succeeds if it has all three."""

import ctypes
import functools
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from harness import Result

TIME_LIMIT_S = 180
COMPUTE_CAPABILITY_ATTRIBUTES = (75, 76)


class Unavailable(Exception):
    """Why the GPU tests cannot run here."""


@dataclass(frozen=True)
class Gpu:
    driver: Path
    architecture: str
    level: int
    toolkit: Path
    cuda_major: int

    @property
    def toolkit_libraries(self) -> Path:
        return next(path for name in ("lib64", "lib") if (path := self.toolkit / name).is_dir())


def _ask_driver() -> tuple[Path, str, int]:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise Unavailable(f"no NVIDIA driver: {error}") from None
    if status := driver.cuInit(0):
        raise Unavailable(f"no usable GPU: cuInit gives {status}")
    digits = ""
    for attribute in COMPUTE_CAPABILITY_ATTRIBUTES:
        value = ctypes.c_int()
        if status := driver.cuDeviceGetAttribute(ctypes.byref(value), attribute, 0):
            raise Unavailable(f"no usable GPU: cuDeviceGetAttribute gives {status}")
        digits += str(value.value)
    level = ctypes.c_int()
    driver.cuDriverGetVersion(ctypes.byref(level))
    path = re.search(r"/.*/libcuda\.so.*", Path("/proc/self/maps").read_text())[0]
    return Path(path), digits, level.value


@functools.cache
def find_gpu() -> Gpu:
    driver, architecture, level = _ask_driver()
    nvcc = shutil.which("nvcc")
    if not nvcc:
        raise Unavailable("no CUDA toolkit: nvcc is not on PATH")
    major = int(re.search(r"release (\d+)", subprocess.check_output([nvcc, "--version"], text=True))[1])
    if major < 12:
        raise Unavailable(f"nvJitLink came with CUDA 12, and {nvcc} is from CUDA {major}")
    return Gpu(driver, architecture, level, Path(nvcc).resolve().parents[1], major)


class Host:
    """This machine as it is, with the interface of harness.Machine."""

    def __init__(self, directory: Path) -> None:
        self.work = directory
        self.env = {**os.environ, "XDG_CACHE_HOME": str(directory / "cache")}

    def run(self, *command, env=None, time_limit_s=TIME_LIMIT_S) -> Result:
        done = subprocess.run(
            command,
            env={**self.env, **(env or {})},
            cwd=self.work,
            capture_output=True,
            text=True,
            timeout=time_limit_s,
            check=False,
        )
        return Result(done.returncode, done.stdout, done.stderr)


if __name__ == "__main__":
    try:
        gpu = find_gpu()
    except Unavailable as reason:
        sys.exit(f"The GPU tests will skip: {reason}")
    print(f"GPU sm_{gpu.architecture}, driver {gpu.driver}, toolkit {gpu.toolkit}")
