"""Where cudashim's native files are, and running its command."""

import os
import subprocess
import sys
from typing import Dict, Sequence

COMMAND = os.path.join("bin", "cudashim.exe" if sys.platform == "win32" else "cudashim")
PACKAGE = os.path.dirname(os.path.abspath(__file__))


class Error(RuntimeError):
    """cudashim could not do what was asked. The message has the cause and the next step."""


def prefix() -> str:
    """The installed tree, which has bin, include and lib: a wheel's own, or a conda environment's."""
    for tree in (PACKAGE, sys.prefix, sys.base_prefix):
        if os.path.isfile(os.path.join(tree, COMMAND)) and os.path.isdir(os.path.join(tree, "lib/cudashim")):
            return tree
    raise Error(f"cudashim's command and libraries are not in {PACKAGE} or {sys.prefix}. Install it again.")


def loaders_variables() -> Dict[str, str]:
    """The environment with the LD_LIBRARY_PATH that counts here: the one that Python started with."""
    variables = dict(os.environ)
    try:
        with open("/proc/self/environ", "rb") as file:
            entries = [os.fsdecode(entry).partition("=") for entry in file.read().split(b"\0")]
    except OSError:
        return variables
    first = {name: value for name, separator, value in entries if separator}
    # A program that sets its own title has written over them.
    if first:
        variables["LD_LIBRARY_PATH"] = first.get("LD_LIBRARY_PATH", "")
    return variables


def output_of(arguments: Sequence[str]) -> str:
    """What the command prints, whatever its verdict."""
    command = os.path.join(prefix(), COMMAND)
    try:
        child = subprocess.Popen(
            [command, *arguments],
            env=dict(os.environ) if sys.platform == "win32" else loaders_variables(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="surrogateescape",
        )
    except OSError as error:
        raise Error(f"cannot run {command}: {error.strerror}. Install cudashim again.") from error
    output, complaint = child.communicate()
    if child.returncode not in (0, 1, 3):
        raise Error(
            complaint.strip() or f"{command} ended with status {child.returncode}. Run it in a terminal."
        )
    return output
