"""What the records of catalogue.ini mean. checks.py rejects those that make no sense."""

from pathlib import Path
from typing import Dict, List, NamedTuple, Optional, Tuple

from fields import KINDS
from records import Record, read_records

SOURCE = Path(__file__).with_name("catalogue.ini")
# Each says that the name alone settles which copy will do.
TRAITS_OF_ONE_BUILD = ("numbered-as-cuda", "with-driver", "fully-replaced")
USUAL_HINTS = ["ptx", "code"]


def numbers(version: str) -> Tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def stems(library: Record) -> List[str]:
    return library.words("stems") or [library.name]


def linkable_stems(library: Record) -> List[str]:
    return library.words("members") if library.words("stems") else [library.name]


def has_trait(library: Record, trait: str) -> bool:
    return trait in library.words("traits")


def soname(stem: str, version: str) -> str:
    return f"lib{stem}.so.{version}"


def dll_numbers(library: Record) -> Dict[str, str]:
    return {word.partition(":")[0]: word.partition(":")[2] for word in library.words("dll-numbers")}


def dll(library: Record, stem: str, version: str) -> str:
    """As shim_file_name() has it."""
    digits = dll_numbers(library).get(version, version.replace(".", ""))
    own_name = library.text("dll").replace("%V", digits if "." in version else f"{digits}0")
    return own_name or f"{stem}64_{digits}.dll"


def stand_in_id(library: Record, version: str) -> str:
    """Names its export list, its folder under alone/ and what other projects link."""
    return library.name if version == "1" else f"{library.name}-{version}"


def answers_file(library: Record) -> str:
    """From stubs/."""
    return f"answers/{library.text('answers-of') or library.name}.c"


class Catalogue(NamedTuple):
    path: Path
    libraries: List[Record]
    releases: List[Record]  # newest first
    toolkits: List[Record]

    def library(self, name: str) -> Optional[Record]:
        return next((library for library in self.libraries if library.name == name), None)

    def packaged_as(self, library: Record) -> Record:
        return self.library(library.text("packaged-with")) or library

    def sonames_by_cuda(self, library: Record) -> Dict[int, List[int]]:
        """The majors of its SONAME for each CUDA major. Empty if it is tied to none."""
        record = self.packaged_as(library)
        pairs = (word.split(":") for word in record.words("in-cuda") + record.words("for-cuda"))
        return {int(cuda): list(map(int, majors.split(","))) for cuda, majors in pairs}

    def spans_cuda_majors(self, library: Record) -> bool:
        """Whether builds for several CUDA majors share a SONAME. They do unless the record rules it out."""
        majors = [major for row in self.sonames_by_cuda(library).values() for major in row]
        is_one_each = bool(majors) and len(majors) == len(set(majors))
        return not is_one_each and not any(has_trait(library, trait) for trait in TRAITS_OF_ONE_BUILD)

    def signs(self, library: Record) -> List[str]:
        """As src/finder/cuda_version.c reads them, with "~" before each that is only a hint."""
        told, hints = library.words("cuda-told-by"), library.words("cuda-hinted-by")
        if self.spans_cuda_majors(library) and not told + hints:
            hints = USUAL_HINTS
        return told + [f"~{hint}" for hint in hints]

    def has_own_packages(self, library: Record) -> bool:
        return bool(self.packaged_as(library).words("wheel"))

    def is_in_toolkit(self, library: Record) -> bool:
        return bool(self.packaged_as(library).words("in-cuda"))

    def package(self, library: Record, release: Record, packager: str) -> str:
        """Empty if there is none. Names for particular SONAMEs follow it; they, %S, %m and %D are left for
        the command."""
        record = self.packaged_as(library)
        if packager == "wheel" and release.text("wheels") == "no":
            return ""
        if self.is_in_toolkit(library) and release.words(packager):
            return release.text(packager)
        if packager in ("ubuntu", "rpm") and not record.words(packager):
            packager = "system"
        name, *others = record.words(packager) or self.toolkits[0].words(packager) or ["none"]
        by_soname = [word for word in others if word.startswith("so.")]
        for last, _, former_name in (word.partition(":") for word in others if word not in by_soname):
            if numbers(release.name) <= numbers(last):
                name = former_name
        names = "" if name == "none" else " ".join([name, *by_soname])
        return names.replace("%W", release.text("wheel-suffix")).replace("%M", release.name.split(".")[0])

    def link_folders(self, library: Record, version: str) -> List[str]:
        """Where -lNAME finds it, from the stand-ins' directory. A full replacement is in libdir."""
        if has_trait(library, "fully-replaced"):
            return []
        sonames = self.sonames_by_cuda(library)
        if not sonames:
            return ["."] if library.words("versions") == [version] else []
        # Of several that suit one toolkit, the newest has the name.
        offered = sorted(library.words("stand-ins"), key=numbers, reverse=True)
        return [
            f"cuda{cuda}"
            for cuda, majors in sorted(sonames.items())
            if [other for other in offered if numbers(other)[0] in majors][:1] == [version]
        ]


def read_catalogue(path: Path) -> Catalogue:
    records = read_records(path, KINDS)
    of_kind = {kind: [record for record in records if record.kind == kind] for kind in KINDS}
    releases = sorted(of_kind["release"], key=lambda release: numbers(release.name), reverse=True)
    return Catalogue(path, of_kind["library"], releases, of_kind["toolkit"])
