"""Fixtures for the tests with real frameworks."""

import shutil

import pytest
from field_states import libraries_in
from harness.files import link_or_copy


@pytest.fixture(scope="module")
def copy_of(tmp_path_factory):
    """Gives a copy of an environment without NVIDIA's libraries. There is one at a time."""
    parent = tmp_path_factory.mktemp("field")

    def get(original):
        root = parent / original.name
        if not root.exists():
            shutil.rmtree(parent)
            unwanted = shutil.ignore_patterns("*.a", "*.h", "*.hpp")
            shutil.copytree(original, root, symlinks=True, ignore=unwanted, copy_function=link_or_copy)
            for file in list(libraries_in(root)):
                file.unlink()
        return root

    yield get
    shutil.rmtree(parent)
