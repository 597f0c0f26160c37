#!/usr/bin/env python3
"""Turn an installed tree into the Python package that a wheel holds.

The whole tree goes inside the package, where no loader or compiler looks and no other package has files.
"""

import argparse
import shutil
from pathlib import Path

MODULES = Path(__file__).resolve().parents[2] / "python/cudashim"


def lay_out(tree: Path, package: Path) -> None:
    shutil.copytree(MODULES, package, ignore=shutil.ignore_patterns("__pycache__"))
    # A wheel cannot hold a link, so each becomes a copy.
    for part in ("bin", "include", "lib", "share"):
        shutil.copytree(tree / part, package / part, symlinks=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("tree", "package"):
        parser.add_argument(name, type=Path)
    lay_out(**vars(parser.parse_args()))
