"""The real servers that tests run."""

import os

import pytest

from tests.support.apiserver import program


def require(name):
    """A program's path. Without it a test is skipped, or fails in CI."""
    if not (path := program(name)):
        reason = f"needs {name}: `make servers` fetches it with a conda client"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return path
