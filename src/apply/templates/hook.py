"""Written by `cudashim bundle`: loads the follower beside this file, which cures as `cudashim run` does.

This runs at every start of any Python from 3.6, so it imports nothing that is not there already.
"""

import _imp
import os


def _is_whole(path: str) -> bool:
    """The loader would crash on a file that was cut short. An ELF file ends in its section headers."""
    file = os.open(path, os.O_RDONLY)
    try:
        return 0 < int.from_bytes(os.read(file, 48)[40:], "little") < os.fstat(file).st_size
    finally:
        os.close(file)


def _load(path: str) -> None:
    """The follower is no module. It sets to work as it is loaded, and the import then fails."""
    try:
        if _is_whole(path):
            _imp.create_dynamic(type(globals()["__spec__"])("follower", None, origin=path))
    except (ImportError, OSError):
        return


_load(os.path.join(os.path.dirname(__file__), "libcudashim-follow.so"))
