"""Compiles the templates, once per test run."""

import functools
import os
import shutil
from pathlib import Path

from .. import mocks
from ..fixtures import compiled, library
from ..paths import scratch
from . import libraries
from .template import IMPORT_SLOTS, STRING_ROOM

PATCHABLE = (
    "-s",
    "-Wl,-z,now,--build-id=sha1,--spare-dynamic-tags=8",
    f"-Wl,--enable-new-dtags,-rpath,{STRING_ROOM}",
)
SHARED = ("-shared", "-fPIC")


def _flags_by_role() -> dict[str, tuple[str, ...]]:
    # The linker keeps the imports of a program only if something exports them.
    imports = str(library("mock.c", "libimports.so", mocks.listing(*IMPORT_SLOTS)))
    flags = {
        "program": ("-fPIE", "-pie", imports),
        "module": (*SHARED, "-DPYTHON_MODULE"),
        "own": (*SHARED, mocks.listing("own_function")),
        "plug-in": (*SHARED, mocks.listing("plug_in_function")),
    }
    for stem in libraries.FUNCTIONS:
        opens = ("-DOPENS_DRIVER",) if stem == "cudart" else ()
        for release in libraries.RELEASES:
            listing = mocks.listing(*libraries.exports(stem, release))
            flags[libraries.role(stem, release)] = (*SHARED, listing, *opens)
    return flags


@functools.cache
def pool() -> Path:
    """A directory with one file for each role."""
    directory = scratch() / "templates"
    directory.mkdir()
    for role, flags in _flags_by_role().items():
        os.link(compiled("template.c", role, *flags, *PATCHABLE), directory / role)
    shutil.copy(mocks.link_stub(), directory / "stub")
    return directory
