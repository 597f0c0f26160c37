"""The ways in which life breaks an environment. Each puts NVIDIA's libraries somewhere, or nowhere."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from harness import Machine, mocks, package
from harness.files import link_or_copy

NVIDIAS = re.compile(
    r"lib(cudart|cublas|cudnn|cufft|curand|cusolver|cusparse|cupti|cufile|cudss|cutensor|nccl|npp|nvrtc|nvvm"
    r"|nvJitLink|nvjpeg|nvfatbin|nvblas|nvToolsExt|nvshmem_host|nvperf)[\w.-]*\.so(\.[\d.]+)?"
)
LIBRARY_DIRECTORIES = ("lib", "targets/x86_64-linux/lib", "nvvm/lib64")
DRIVER_VERSION = "575.57.08"
SYSTEM = "/usr/lib/x86_64-linux-gnu"
CUDA_13 = "/usr/local/cuda-13.0"
WHEELS = {
    "cudart": "cuda_runtime/lib",
    "nvrtc": "cuda_nvrtc/lib",
    "cupti": "cuda_cupti/lib",
    "nvperf": "cuda_cupti/lib",
    "nvvm": "cuda_nvcc/nvvm/lib64",
    "nvblas": "cublas/lib",
    "cudss": "cu12/lib",
}


def libraries_in(root: Path) -> Iterator[Path]:
    """NVIDIA's files in a conda prefix, and the links to them."""
    for directory in LIBRARY_DIRECTORIES:
        yield from (file for file in sorted(root.glob(f"{directory}/lib*")) if NVIDIAS.fullmatch(file.name))


def nvml_for(callers: Iterable[Path]) -> Path:
    """A mock that has what they name, and says that no driver is loaded. conda-forge has no NVML."""
    names = {
        name.decode() for file in callers for name in re.findall(rb"\0(nvml\w+)(?=\0)", file.read_bytes())
    }
    functions = tuple(sorted({"nvmlInit_v2", *names}))
    return mocks.mock("libnvidia-ml.so.1", "-DSILENT", "-DSTATUS=9", functions=functions)


@dataclass
class Scene:
    """A copy of an environment, less NVIDIA's libraries, on a machine with no driver.

    There the copy has the original's path, which conda has written into its files.
    """

    machine: Machine
    original: Path
    copy: Path
    member: str
    added: list[Path] = field(default_factory=list)

    def leave_in_place(self, but: str = "\0") -> None:
        for file in libraries_in(self.original):
            if not file.name.startswith(but):
                self.added.append(self.copy / file.relative_to(self.original))
                if file.is_symlink():
                    self.added[-1].symlink_to(os.readlink(file))
                else:
                    link_or_copy(file, self.added[-1])

    def install(self, source: Path, directory_for: Callable[[str], str]) -> None:
        """As NVIDIA's archives have them: a versioned file, and links to it."""
        for file in libraries_in(source):
            directory, real = directory_for(file.name), file.resolve()
            if file.name == real.name:
                self.machine.put(f"{directory}/{file.name}", real)
            else:
                self.machine.symlink(f"{directory}/{file.name}", real.name)

    def install_driver(self, directory: str = SYSTEM) -> None:
        mocks.install(self.machine, directory, nvml_for(self.original.glob("lib/uc[xc]/*cuda*.so")))
        for file in (package("driver-575") / "cuda-compat").iterdir():
            if file.is_symlink():
                self.machine.symlink(f"{directory}/{file.name}", os.readlink(file))
            else:
                self.machine.put(f"{directory}/{file.name}", file)

    def clear(self) -> None:
        for path in self.added:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()


def healthy(scene: Scene) -> None:
    scene.leave_in_place()
    scene.install_driver()


def module_tree(scene: Scene) -> None:
    roots = {"libcudnn": "/apps/cuDNN/9", "libnccl": "/apps/NCCL/2"}

    def directory_for(name: str) -> str:
        own = [f"{root}/lib" for start, root in roots.items() if name.startswith(start)]
        return own[0] if own else f"/apps/CUDA/12.9/{'nvvm/' * name.startswith('libnvvm')}lib64"

    scene.install(scene.original, directory_for)
    scene.install_driver()
    scene.machine.env.update(CUDA_HOME="/apps/CUDA/12.9", EBROOTCUDNN=roots["libcudnn"])
    scene.machine.env.update(NCCL_HOME=roots["libnccl"])


def wheels(scene: Scene) -> None:
    """A wheel has no links: each file bears its SONAME."""
    sites = [site for site in scene.copy.glob("lib/python3.*/site-packages") if not site.parent.is_symlink()]
    top = (sites[0] if sites else scene.machine.home / ".local/lib/python3.12/site-packages") / "nvidia"
    top.mkdir(parents=True)
    scene.added.append(top)
    for file in libraries_in(scene.original):
        if re.search(r"\.so\.\d+$|builtins\.so\.\d+\.\d+$|nvperf|nvvm\.so$", file.name):
            stem = NVIDIAS.fullmatch(file.name)[1].lower()
            target = top / WHEELS.get(stem, f"{stem}/lib") / file.name
            target.parent.mkdir(parents=True, exist_ok=True)
            if not target.exists():
                link_or_copy(file.resolve(), target)
    scene.install_driver()


def _put_older_minor_first(scene: Scene) -> None:
    scene.install(package("libraries-12.4"), lambda name: "/usr/local/cuda-12.4/lib64")
    scene.machine.env["LD_LIBRARY_PATH"] = "/usr/local/cuda-12.4/lib64"


def older_minor(scene: Scene) -> None:
    healthy(scene)
    _put_older_minor_first(scene)


def module_tree_behind_older_minor(scene: Scene) -> None:
    """conda's DT_RPATH beats the variable, so only now do the programs get the older libraries."""
    module_tree(scene)
    _put_older_minor_first(scene)


def two_majors(scene: Scene) -> None:
    """The newer toolkit was installed last, and is the one that the loader knows."""
    scene.install(scene.original, lambda name: "/usr/local/cuda-12.9/lib64")
    scene.install(package("libraries-13.0"), lambda name: f"{CUDA_13}/lib64")
    scene.machine.symlink("/usr/local/cuda", CUDA_13)
    scene.install_driver()
    scene.machine.register(f"{CUDA_13}/lib64")


def stubs(scene: Scene) -> None:
    healthy(scene)
    directory = "/usr/local/cuda/lib64/stubs"
    stub = package("cudart-12.4") / "targets/x86_64-linux/lib/stubs/libcuda.so"
    scene.machine.put(f"{directory}/libcuda.so", stub)
    scene.machine.symlink(f"{directory}/libcuda.so.1", "libcuda.so")
    scene.machine.env["LD_LIBRARY_PATH"] = directory


def hidden_driver(scene: Scene) -> None:
    scene.leave_in_place()
    scene.install_driver("/usr/local/nvidia/lib64")


def member_deleted(scene: Scene) -> None:
    scene.leave_in_place(but=scene.member.partition(".so")[0] + ".so")
    scene.install_driver()


def all_deleted(scene: Scene) -> None:
    scene.install_driver()


@dataclass(frozen=True)
class State:
    """`kinds` are those of doctor's problems that name the true cause."""

    name: str
    make: Callable[[Scene], None]
    kinds: tuple[str, ...]
    is_curable: bool = True


STATES = [
    State("healthy", healthy, ()),
    State("module", module_tree, ("off-path",)),
    State("wheels", wheels, ("off-path",)),
    State("older", older_minor, ("shadowed", "wrong-copy")),
    State("behind", module_tree_behind_older_minor, ("shadowed", "wrong-copy", "off-path")),
    State("majors", two_majors, ("off-path", "wrong-copy", "shadowed")),
    State("stubs", stubs, ("stub",)),
    State("driver", hidden_driver, ("off-path",)),
    State("member", member_deleted, ("missing",), is_curable=False),
    State("deleted", all_deleted, ("missing",), is_curable=False),
]
