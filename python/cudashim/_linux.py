"""Loads the follower into this process, and tells it of each file that Python is about to open."""

import _ctypes
import _imp
import ctypes
import functools
import os
import sys
import threading
from typing import Any, Callable, Optional

from ._installation import Error, loaders_variables, prefix

_lock = threading.Lock()
_follower: Optional[ctypes.CDLL] = None


def _load_follower() -> ctypes.CDLL:
    path = os.path.join(prefix(), "lib/cudashim/libcudashim-follow.so")
    try:
        follower = ctypes.CDLL(path)
        follower.cudashim_follow_late.argtypes = [ctypes.c_char_p, ctypes.c_bool]
        follower.cudashim_follow_late.restype = None
        follower.cudashim_before_dlopen.argtypes = [ctypes.c_char_p, ctypes.c_int, ctypes.c_void_p]
        follower.cudashim_before_dlopen.restype = ctypes.c_char_p
    except (OSError, AttributeError) as error:
        raise Error(f"cannot load {path}: {error}. Install cudashim again.") from error
    return follower


def _watch_imports(before_dlopen: Callable[..., bytes]) -> None:
    create = _imp.create_dynamic
    # The run path of the file that calls dlopen applies, so the follower needs an address in that file.
    caller = ctypes.cast(ctypes.pythonapi.Py_IsInitialized, ctypes.c_void_p)

    @functools.wraps(create)
    def create_followed(spec: Any, *arguments: Any) -> Any:
        if isinstance(getattr(spec, "origin", None), str):
            before_dlopen(os.fsencode(spec.origin), sys.getdlopenflags(), caller)
        return create(spec, *arguments)

    vars(_imp)["create_dynamic"] = create_followed


def _watching_ctypes(dlopen: Callable[..., int], before_dlopen: Callable[..., bytes]) -> Callable[..., int]:
    caller = vars(_ctypes)["_cast_addr"]

    @functools.wraps(dlopen)
    def dlopen_followed(name: Any, mode: int = os.RTLD_LOCAL) -> int:
        asked = os.fsencode(name) if isinstance(name, (str, bytes, os.PathLike)) else b""
        if asked and b"\0" not in asked and isinstance(mode, int):
            given = before_dlopen(asked, mode | os.RTLD_NOW, caller)
            name = name if given == asked else os.fsdecode(given)
        return dlopen(name, mode)

    return dlopen_followed


def follow(gpu_optional: bool) -> None:
    global _follower  # noqa: PLW0603
    # Under `cudashim run` it is there already, and sees more.
    if hasattr(ctypes.CDLL(None), "cudashim_before_dlopen"):
        return
    with _lock:
        follower = _follower or _load_follower()
        library_path = loaders_variables().get("LD_LIBRARY_PATH", "")
        follower.cudashim_follow_late(os.fsencode(library_path), gpu_optional)
        if _follower:
            return
        _watch_imports(follower.cudashim_before_dlopen)
        for names, name in ((vars(ctypes), "_dlopen"), (vars(_ctypes), "dlopen")):
            names[name] = _watching_ctypes(names[name], follower.cudashim_before_dlopen)
        _follower = follower
