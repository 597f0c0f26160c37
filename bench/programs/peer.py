"""Times one way of loading nvJitLink: by the path that is given, or else by NVIDIA's cuda-pathfinder."""

import ctypes
import importlib
import sys
import time

load = ctypes.CDLL if sys.argv[1:] else importlib.import_module("cuda.pathfinder").load_nvidia_dynamic_lib
start = time.perf_counter()
load(sys.argv[1] if sys.argv[1:] else "nvJitLink")
print(f"first_call={(time.perf_counter() - start) * 1000}")
