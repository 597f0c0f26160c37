"""Rejects a catalogue whose records are well written but contradict themselves or one another."""

import math
import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Callable, Dict, List

from catalogue import (
    Catalogue,
    answers_file,
    dll_numbers,
    has_trait,
    numbers,
    read_catalogue,
    stand_in_id,
    stems,
)
from fields import OTHER_PACKAGES, PACKAGERS, PACKAGES
from records import CatalogueError, Record

# A field, and those without which it means nothing.
NEEDS = {
    "members": ["stems", "versions"],
    "opens": ["family"],
    "release-prefix": ["symbols"],
    "stand-ins": ["symbols"],
    "implementation": ["stand-ins"],
    "archive": ["stand-ins"],
    "only-on": ["stand-ins"],
    "answers-of": ["stand-ins"],
    "version-node": ["stand-ins"],
    "import-libraries": ["stand-ins"],
    "last-future-minor": ["stand-ins", "release-prefix"],
    **{packager: list(PACKAGES) for packager in PACKAGERS},
}
EXCLUDES = {
    "packaged-with": [*PACKAGES, *OTHER_PACKAGES, "in-cuda", "for-cuda", "packages-follow-soname"],
    "for-cuda": ["in-cuda"],
    "stems": ["stand-ins", "dll"],
    "dll-numbers": ["dll"],
}
# The files that these fields name carry no version.
ONE_STAND_IN = ["archive", "implementation", "import-libraries"]


def _check_unique(records: List[Record]) -> None:
    lines: Dict[str, int] = {}
    for record in records:
        # Windows cannot tell names apart by case.
        first = lines.setdefault(record.name.lower(), record.line)
        if first != record.line:
            record.reject("", f"this {record.kind} already has a record, on line {first}")


def _check_order(record: Record, field: str, versions: List[str]) -> None:
    # libcufft.so.10 came after libcufft.so.10.0.
    keys = [(*numbers(version), math.inf) for version in versions]
    if keys != sorted(set(keys), reverse=True):
        record.reject(field, f"{field} must have each version once, newest first")


def _check_packages(record: Record) -> None:
    for packager in filter(record.words, PACKAGERS):
        name, *older = record.words(packager)
        if ":" in name or not all(":" in word for word in older):
            record.reject(packager, "give today's name first, then each older one as RELEASE:NAME")
        _check_order(
            record, packager, [word.partition(":")[0] for word in older if not word.startswith("so.")]
        )


def _check_fields_agree(library: Record) -> None:
    for field in library.values:
        for other in NEEDS.get(field, []):
            if not library.words(other):
                library.reject(field, f"{field} needs the field {other} too")
        for other in filter(library.words, EXCLUDES.get(field, [])):
            library.reject(field, f"{field} cannot go with {other}")
        if field in ONE_STAND_IN and len(library.words("stand-ins")) > 1:
            library.reject(field, f"{field} is for a library with one stand-in")
    if has_trait(library, "fully-replaced") != bool(library.words("implementation")):
        library.reject("traits", "the trait fully-replaced and the field implementation go together")
    for field in ("versions", "stand-ins"):
        _check_order(library, field, library.words(field))
    for version in library.words("stand-ins"):
        if version not in library.words("versions"):
            library.reject("stand-ins", f"{version} is not among its versions")
    _check_order(library, "dll-numbers", list(dll_numbers(library)))
    for member in library.words("members"):
        if not _fits(member, stems(library)):
            library.reject("members", f"{member} fits none of its stems")


def _check_references(catalogue: Catalogue, library: Record) -> None:
    if library.words("packaged-with"):
        other = catalogue.packaged_as(library)
        if other.words("packaged-with"):
            library.reject("packaged-with", "name another library, which has its own packages")
    if library.words("released-with") and not catalogue.library(library.text("released-with")):
        library.reject("released-with", f"{library.text('released-with')} has no record")
    known_majors = {numbers(release.name)[0] for release in catalogue.releases}
    for field in ("in-cuda", "for-cuda"):
        majors = [word.partition(":")[0] for word in library.words(field)]
        _check_order(library, field, majors)
        for major in majors:
            if int(major) not in known_majors:
                library.reject(field, f"CUDA {major} has no record; add a [release {major}.0]")
    for part in library.words("parts"):
        if not any(_fits(part, stems(other)) for other in catalogue.libraries):
            library.reject("parts", f"{part} has no record")


def _check_signs(catalogue: Catalogue, library: Record) -> None:
    for field in filter(library.words, ("cuda-told-by", "cuda-hinted-by")):
        if not catalogue.spans_cuda_majors(library):
            library.reject(field, f"{field} is for a library that has one SONAME in several CUDA majors")
        head = catalogue.library(library.text("released-with")) or library
        for part in filter(None, (sign.partition("@")[2] for sign in library.words(field))):
            if part not in head.words("parts"):
                library.reject(field, f"{part} is not among the parts of {head.name}")


def _fits(text: str, patterns: List[str]) -> bool:
    return any(fnmatchcase(text, pattern) for pattern in patterns)


def _check_not_hidden(libraries: List[Record], field: str, patterns: Callable[[Record], List[str]]) -> None:
    """The first record that fits wins, so the narrower pattern must come first."""
    for index, library in enumerate(libraries):
        for pattern in patterns(library):
            shortest = re.sub(r"\[(.)-.\]", r"\1", pattern).replace("*", "")
            for earlier in libraries[:index]:
                if _fits(shortest, patterns(earlier)):
                    library.reject(field, f"{earlier.name} would take {pattern}; move this record above it")


def checked_catalogue(path: Path) -> Catalogue:
    catalogue = read_catalogue(path)
    for records in (catalogue.libraries, catalogue.releases, catalogue.toolkits):
        _check_unique(records)
    usual = [release for release in catalogue.releases if release.text("usual") == "yes"]
    if not (usual and catalogue.toolkits and catalogue.libraries):
        raise CatalogueError(f"{path}:1: it needs a library, a [toolkit] and a release with usual = yes")
    for release in usual[1:]:
        release.reject("usual", f"{usual[0].name} is the usual release already")
    for record in catalogue.libraries + catalogue.toolkits:
        _check_packages(record)
    for library in catalogue.libraries:
        _check_fields_agree(library)
        _check_references(catalogue, library)
        _check_signs(catalogue, library)
    _check_not_hidden(catalogue.libraries, "stems", stems)
    _check_not_hidden(catalogue.libraries, "symbols", lambda library: library.words("symbols"))
    return catalogue


def check_stand_in_files(catalogue: Catalogue) -> None:
    """Apart from the rest, because tools/refresh-exports reads the record to make the first list."""
    root = catalogue.path.resolve().parents[1]
    for library in catalogue.libraries:
        for version in library.words("stand-ins"):
            files = {f"def/{stand_in_id(library, version)}.txt": "make it with tools/refresh-exports"}
            if not library.words("implementation"):
                files[f"stubs/{answers_file(library)}"] = "write its answers there"
            for file, advice in files.items():
                if not (root / file).is_file():
                    library.reject("stand-ins", f"this stand-in needs {file}; {advice}")
