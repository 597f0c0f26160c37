#include "finder/layouts.h"

#include "base/arena.h"

static const struct shim_layout layouts[] = {
    {SHIM_BESIDE_CODE, SHIM_ANY_LIBRARIES, "", "beside the code"},
    {SHIM_PREFIX_PART, SHIM_TOOLKIT, "..", "same prefix"},

    {SHIM_TOOLKIT, SHIM_ANY_LIBRARIES, "lib64", NULL},
    {SHIM_TOOLKIT, SHIM_ANY_LIBRARIES, "lib", NULL},
    {SHIM_TOOLKIT, SHIM_TOOLKIT_LIBRARIES, "targets/*-linux/lib", NULL},
    {SHIM_TOOLKIT, SHIM_TOOLKIT_LIBRARIES, "extras/CUPTI/lib64", NULL},
    {SHIM_TOOLKIT, SHIM_TOOLKIT_LIBRARIES, "nvvm/lib64", NULL},

    {SHIM_HPC_SDK, SHIM_TOOLKIT, "cuda/[0-9]*", "HPC SDK"},
    {SHIM_HPC_SDK, SHIM_TOOLKIT, "math_libs/[0-9]*", "HPC SDK"},
    {SHIM_HPC_SDK, SHIM_TOOLKIT_LIBRARIES, "comm_libs/[0-9]*/nccl|nvshmem/lib", "HPC SDK"},

    {SHIM_CONDA, SHIM_TOOLKIT, "", "conda"},
    {SHIM_CONDA, SHIM_PYTHON_PREFIX, "", NULL},
    {SHIM_PYTHON_PREFIX, SHIM_SITE_PACKAGES, "lib/python3*/*-packages", NULL},
    {SHIM_PYTHON_PREFIX, SHIM_SITE_PACKAGES, "lib64/python3*/*-packages", NULL},

    {SHIM_SITE_PACKAGES, SHIM_TOOLKIT_LIBRARIES, "nvidia/*/lib", "wheel"},
    {SHIM_SITE_PACKAGES, SHIM_TOOLKIT_LIBRARIES, "nvidia/cuda_nvcc/nvvm/lib64", "wheel"},
    {SHIM_SITE_PACKAGES, SHIM_TOOLKIT_LIBRARIES, "nvidia/libnvcomp/lib64", "wheel"},
    {SHIM_SITE_PACKAGES, SHIM_TOOLKIT_LIBRARIES, "torch/lib", "wheel"},
    {SHIM_SITE_PACKAGES, SHIM_TOOLKIT_LIBRARIES, "*/lib", "wheel"},
    {SHIM_SITE_PACKAGES, SHIM_TOOLKIT_LIBRARIES, "*.libs|tensorrt*_libs", "wheel"},

    {SHIM_ENVIRONMENT, SHIM_PYTHON_PREFIX, "$VIRTUAL_ENV", "VIRTUAL_ENV"},
    {SHIM_ENVIRONMENT, SHIM_CONDA, "$CONDA_PREFIX", "CONDA_PREFIX"},
    {SHIM_ENVIRONMENT, SHIM_SITE_PACKAGES, "@PYTHONPATH", "PYTHONPATH"},
    {SHIM_ENVIRONMENT, SHIM_TOOLKIT, "$CUDA_HOME", "CUDA_HOME"},
    {SHIM_ENVIRONMENT, SHIM_SURROUNDINGS, "$CUDA_HOME", "CUDA_HOME"},
    {SHIM_ENVIRONMENT, SHIM_TOOLKIT, "$CUDA_PATH", "CUDA_PATH"},
    {SHIM_ENVIRONMENT, SHIM_SURROUNDINGS, "$CUDA_PATH", "CUDA_PATH"},
    {SHIM_ENVIRONMENT, SHIM_HPC_SDK, "$NVHPC_ROOT", "NVHPC_ROOT"},
    {SHIM_ENVIRONMENT, SHIM_TOOLKIT, "$EBROOTCUDA", "EBROOTCUDA"},
    {SHIM_ENVIRONMENT, SHIM_TOOLKIT, "$CUDA_ROOT", "CUDA_ROOT"},
    {SHIM_ENVIRONMENT, SHIM_TOOLKIT, "$CUDATOOLKIT_HOME", "CUDATOOLKIT_HOME"},
    {SHIM_ENVIRONMENT, SHIM_TOOLKIT, "$EBROOTCUDNN", "EBROOTCUDNN"},
    {SHIM_ENVIRONMENT, SHIM_TOOLKIT, "$CUDNN_HOME", "CUDNN_HOME"},
    {SHIM_ENVIRONMENT, SHIM_TOOLKIT, "$CUDNN_ROOT", "CUDNN_ROOT"},
    {SHIM_ENVIRONMENT, SHIM_TOOLKIT, "$EBROOTNCCL", "EBROOTNCCL"},
    {SHIM_ENVIRONMENT, SHIM_TOOLKIT, "$NCCL_HOME", "NCCL_HOME"},
    {SHIM_ENVIRONMENT, SHIM_SURROUNDINGS, "$CUDATOOLKIT_HOME", "CUDATOOLKIT_HOME"},
    {SHIM_ENVIRONMENT, SHIM_SURROUNDINGS, "@PATH/nvcc", "nvcc on PATH"},
    {SHIM_ENVIRONMENT, SHIM_TOOLKIT, "@CMAKE_PREFIX_PATH", "CMAKE_PREFIX_PATH"},

    // For the toolkit's libraries these rows are sorted by version; for the driver's their order stands.
    {SHIM_MACHINE, SHIM_DRIVER_LIBRARIES, "/usr/lib/wsl/lib", "WSL"},
    {SHIM_MACHINE, SHIM_DRIVER_LIBRARIES, "/usr/lib/wsl/drivers/*", "WSL driver store"},
    {SHIM_MACHINE, SHIM_DRIVER_LIBRARIES, "/usr/lib/%P-linux-gnu/nvidia/current", "Debian"},
    {SHIM_MACHINE, SHIM_DRIVER_LIBRARIES, "/usr/lib64/nvidia", "Fedora"},
    {SHIM_MACHINE, SHIM_DRIVER_LIBRARIES, "/usr/local/nvidia/lib64", "container"},
    {SHIM_MACHINE, SHIM_DRIVER_LIBRARIES, "/home/kubernetes/bin/nvidia/lib64", "GKE"},
    {SHIM_MACHINE, SHIM_DRIVER_LIBRARIES, "/run/nvidia/driver/usr/lib64", "driver container"},
    {SHIM_MACHINE, SHIM_DRIVER_LIBRARIES, "/run/nvidia/driver/usr/lib/%P-linux-gnu", "driver container"},
    {SHIM_MACHINE, SHIM_DRIVER_LIBRARIES, "/.singularity.d/libs", "Apptainer"},
    {SHIM_MACHINE, SHIM_DRIVER_LIBRARIES, "/run/opengl-driver/lib", "NixOS"},
    {SHIM_MACHINE, SHIM_DRIVER_LIBRARIES, "/usr/lib/%P-linux-gnu/tegra", "Jetson"},
    {SHIM_MACHINE, SHIM_DRIVER_LIBRARIES, "/usr/lib/%P-linux-gnu/nvidia", "Jetson"},
    {SHIM_MACHINE, SHIM_DRIVER_LIBRARIES, "/opt/nvidia/l4t-gpu-libs/nvgpu", "Jetson"},
    {SHIM_MACHINE, SHIM_DRIVER_LIBRARIES, "/usr/lib64-nvidia", "Colab"},
    {SHIM_MACHINE, SHIM_DRIVER_LIBRARIES, "/var/lib/snapd/lib/gl", "snap"},
    {SHIM_MACHINE, SHIM_DRIVER_LIBRARIES, "/usr/lib/%P-linux-gnu/GL/nvidia-*/lib", "Flatpak"},
    {SHIM_MACHINE, SHIM_TOOLKIT, "/usr/local/cuda*", "toolkit"},
    {SHIM_MACHINE, SHIM_TOOLKIT, "/opt/cuda", "toolkit"},
    {SHIM_MACHINE, SHIM_HPC_SDK, "/opt/nvidia/hpc_sdk/Linux_%P/*", "HPC SDK"},
    {SHIM_MACHINE, SHIM_PYTHON_PREFIX, "$HOME/.local", "user site"},
    {SHIM_MACHINE, SHIM_SITE_PACKAGES, "$HOME/" SHIM_PRIVATE_INSTALLS "/wheels-*", "installed for you"},
    {SHIM_MACHINE, SHIM_TOOLKIT, "$HOME/" SHIM_PRIVATE_INSTALLS "/conda-*", "installed for you"},
    {SHIM_MACHINE, SHIM_ANY_LIBRARIES, "/usr/lib/%P-linux-gnu", "system"},
    {SHIM_MACHINE, SHIM_ANY_LIBRARIES, "/usr/lib64", "system"},
    {SHIM_MACHINE, SHIM_ANY_LIBRARIES, "/usr/lib", "system"},
    {SHIM_MACHINE, SHIM_FORWARD_DRIVERS, "/", NULL},

    {SHIM_FORWARD_DRIVERS, SHIM_COMPAT_DRIVER, "/usr/local/cuda*/compat", "compat driver"},
    {SHIM_FORWARD_DRIVERS, SHIM_COMPAT_DRIVER, "/usr/local/cuda*/compat/lib", "compat driver"},
    {SHIM_FORWARD_DRIVERS, SHIM_COMPAT_DRIVER, "$CUDA_HOME/compat", "compat driver"},
    {SHIM_FORWARD_DRIVERS, SHIM_PREFIX_WITH_DRIVER, "$CONDA_PREFIX", NULL},
    {SHIM_FORWARD_DRIVERS, SHIM_PREFIX_WITH_DRIVER, "$HOME/" SHIM_PRIVATE_INSTALLS "/driver-*", NULL},
    {SHIM_PREFIX_WITH_DRIVER, SHIM_COMPAT_DRIVER, "cuda-compat", "compat driver"},
};

static const struct shim_marker markers[] = {
    {SHIM_SITE_PACKAGES, "site-packages|dist-packages", "nvidia"},
    {SHIM_CONDA, NULL, "conda-meta"},
    {SHIM_PYTHON_PREFIX, NULL, "pyvenv.cfg"},
    {SHIM_TOOLKIT, NULL, "targets"},
    {SHIM_HPC_SDK, NULL, "math_libs"},
    {SHIM_PREFIX_PART, "bin|lib|lib64|libexec", NULL},
};

const struct shim_layouts shim_linux_layouts = {layouts, COUNT(layouts), markers, COUNT(markers)};
