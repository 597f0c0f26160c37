"""Windows has no follower, so this process takes the fix that `cudashim env` predicts and verifies for it."""

import os
import shlex
import sys
from typing import Dict

from ._installation import output_of

# A directory is searched for as long as its handle is open.
_added: Dict[str, object] = {}


def add_directories(gpu_optional: bool) -> None:
    options = ["--gpu-optional"] if gpu_optional else []
    words = shlex.split(output_of(["env", "--shell", "sh", *options, "--", sys.executable]))
    paths = [word[len("PATH=") :].rstrip(";") for word in words if word.startswith("PATH=")]
    if not paths:
        return
    known = os.environ.get("PATH", "").split(os.pathsep)
    os.environ["PATH"] = paths[0]
    for directory in paths[0].split(os.pathsep):
        # From 3.8, Python ignores PATH for a module's DLLs.
        if (
            directory
            and directory not in known
            and directory not in _added
            and hasattr(os, "add_dll_directory")
        ):
            _added[directory] = os.add_dll_directory(directory)
