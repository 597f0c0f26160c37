#!/usr/bin/env python3
"""Build and install cudashim in a folder of its own, and lay the tree out for a wheel."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from lay_out import lay_out

SOURCE = Path(__file__).resolve().parents[2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--option", action="append", default=[], help="NAME=VALUE, for Meson")
    parser.add_argument("meson")
    parser.add_argument("folder", type=Path)
    parser.add_argument("package", type=Path)
    arguments = parser.parse_args()
    objects, tree = arguments.folder.resolve() / "objects", arguments.folder.resolve() / "tree"
    for folder in (objects, tree, arguments.package):
        shutil.rmtree(folder, ignore_errors=True)
    options = [
        f"-D{option}" for option in (f"prefix={tree}", "libdir=lib", "tests=disabled", *arguments.option)
    ]
    subprocess.run([arguments.meson, "setup", *options, str(objects), str(SOURCE)], check=True)
    subprocess.run([arguments.meson, "install", "--quiet", "--destdir=", "-C", str(objects)], check=True)
    lay_out(tree, arguments.package)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        # Meson has said why.
        sys.exit(error.returncode)
