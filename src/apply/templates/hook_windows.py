"""Written by `cudashim bundle`: has Python find the DLLs beside this file, after all others."""

import os
import sys

_here = os.path.dirname(os.path.abspath(__file__))
if _here not in os.environ.get("PATH", "").split(os.pathsep):
    os.environ["PATH"] = os.environ.get("PATH", "") + os.pathsep + _here
if sys.platform == "win32" and hasattr(os, "add_dll_directory"):
    os.add_dll_directory(_here)
