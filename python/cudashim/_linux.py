"""Loads the follower into this process, as a bundle's hook does."""

import ctypes
import os

from ._installation import Error, prefix


def follow(gpu_optional: bool) -> None:
    path = os.path.join(prefix(), "lib/cudashim/libcudashim-follow.so")
    try:
        follow_late = ctypes.CDLL(path).cudashim_follow_late
    except (OSError, AttributeError) as error:
        raise Error(f"cannot load {path}: {error}. Install cudashim again.") from error
    follow_late.argtypes = [ctypes.c_char_p, ctypes.c_int]
    follow_late.restype = ctypes.c_char_p
    refusal = follow_late(None, gpu_optional)
    if refusal:
        raise Error(
            f"this Python cannot be followed, since {refusal.decode()}. Start it with `cudashim run`."
        )
