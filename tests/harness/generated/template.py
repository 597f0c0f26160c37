"""Makes a program or library by patching a compiled tests/programs/template.c, as compiling is too slow."""

from __future__ import annotations

import hashlib
import itertools
import re
import struct
from dataclasses import dataclass

from .libraries import Need

STRING_ROOM = "r" * 600
IMPORT_SLOTS = [f"import_{number}_with_room_for_the_longest_name" for number in range(4)]
IMPORT_NAMES = b"names of the imports, with room for four of the longest".ljust(165)
NAMES_TO_TRY = b"a function, and the names to try for it, with room for three of the longest".ljust(115)
LABEL = b"label of this copy, with room for a long one"
BUILD_ID_NOTE = struct.pack("<3I4s", 4, 20, 3, b"GNU")
NEVER_CALLED = "sched_yield"
PT_DYNAMIC = 2
DT_NULL, DT_NEEDED, DT_STRTAB, DT_SONAME = 0, 1, 5, 14
RUN_PATH_TAGS = {"RPATH": 15, "RUNPATH": 29}
DYNAMIC_ENTRY = struct.Struct("<qQ")


@dataclass(frozen=True)
class Mock:
    """`run_path` is a key of RUN_PATH_TAGS and the directories, or empty. `label` has no spaces.

    `tries` is a function, and the names that are opened for it until one loads.
    """

    role: str
    soname: str = ""
    needs: tuple[Need, ...] = ()
    run_path: tuple[str, ...] = ()
    label: str = ""
    damage: str = ""
    tries: tuple[str, ...] = ()

    def __str__(self) -> str:
        needs = " ".join(f"{need.soname}({need.function})" for need in self.needs)
        tries = " ".join(("tries", *self.tries[1:])) if self.tries else ""
        parts = (self.damage.upper(), self.label or self.role, "=".join(self.run_path), needs, tries)
        return "  ".join(filter(None, parts))


DAMAGES = {
    "empty": lambda content: b"",
    "cut-in-header": lambda content: content[:200],
    "cut-in-code": lambda content: content[:5000],
    "32-bit": lambda content: content[:4] + b"\x01" + content[5:],
}


def label_in(content: bytes) -> str:
    """Of a mock, wherever it was copied to; empty for any other file."""
    found = re.search(rb"\w+/\d+\.\d+/#\d+", content[content.find(b"/#") - len(LABEL) :][: 2 * len(LABEL)])
    return found[0].decode() if found else ""


def _fill(content: bytes, room: bytes, text: bytes) -> bytes:
    assert len(text) < len(room) and content.count(room) == 1, (room, text)
    return content.replace(room, text.ljust(len(room), b"\0"))


def _dynamic_segment(content: bytes) -> slice:
    (table,) = struct.unpack_from("<Q", content, 32)
    size, count = struct.unpack_from("<HH", content, 54)
    segments = (struct.unpack_from("<I4xQ16xQ", content, table + size * number) for number in range(count))
    return next(slice(start, start + length) for kind, start, length in segments if kind == PT_DYNAMIC)


def _with_dynamic_strings(content: bytes, strings: list[tuple[int, str]]) -> bytes:
    """The strings go where the template's run path was, and their entries ahead of the template's own."""
    segment = _dynamic_segment(content)
    old = list(
        itertools.takewhile(lambda entry: entry[0] != DT_NULL, DYNAMIC_ENTRY.iter_unpack(content[segment]))
    )
    table, room = dict(old)[DT_STRTAB], dict(old)[RUN_PATH_TAGS["RUNPATH"]]
    offsets = itertools.accumulate((len(text) + 1 for _, text in strings), initial=room)
    entries = [(tag, offset) for (tag, _), offset in zip(strings, offsets)]
    entries += [
        (tag, value)
        for tag, value in old
        if value != room or tag != RUN_PATH_TAGS["RUNPATH"]
        if tag != DT_NEEDED or content.startswith(b"libc.so", table + value)
    ]
    packed = b"".join(DYNAMIC_ENTRY.pack(*entry) for entry in entries)
    assert len(packed) < len(content[segment])
    content = content[: segment.start] + packed.ljust(len(content[segment]), b"\0") + content[segment.stop :]
    return _fill(content, STRING_ROOM.encode(), "\0".join(text for _, text in strings).encode())


def build(template: bytes, mock: Mock) -> bytes:
    strings = [(DT_NEEDED, need.soname) for need in mock.needs]
    strings += [(DT_SONAME, mock.soname)] if mock.soname else []
    strings += [(RUN_PATH_TAGS[mock.run_path[0]], mock.run_path[1])] if mock.run_path else []
    content = _with_dynamic_strings(template, strings)
    functions = [need.function for need in mock.needs]
    for slot, function in itertools.zip_longest(IMPORT_SLOTS, functions, fillvalue=NEVER_CALLED):
        content = _fill(content, slot.encode(), function.encode())
    content = _fill(content, IMPORT_NAMES, "\0".join(functions).encode())
    content = _fill(content, NAMES_TO_TRY, "\0".join(mock.tries).encode())
    if mock.label:
        content = _fill(content, LABEL, mock.label.encode())
        # As with NVIDIA's, the copies of one release are one build.
        at = content.index(BUILD_ID_NOTE) + len(BUILD_ID_NOTE)
        content = (
            content[:at] + hashlib.sha1(mock.label.partition("#")[0].encode()).digest() + content[at + 20 :]
        )
    return DAMAGES[mock.damage](content) if mock.damage else content
