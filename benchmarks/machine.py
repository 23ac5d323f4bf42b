"""The hardware and versions that a run's figures belong to."""

import os
import platform
import re
import sqlite3
import subprocess
from importlib.metadata import version
from pathlib import Path

import psutil

import xpviz
from tests.support.apiserver import program
from tests.support.browser import find_chromium


def describe() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores = f"{len(os.sched_getaffinity(0))} cores ({model[1] if model else platform.machine()})"
    versions = {
        "xpviz": xpviz.__version__,
        "Python": platform.python_version(),
        "Django": version("django"),
        "SQLite": sqlite3.sqlite_version,
        "kube-apiserver": _version(program("kube-apiserver"), "--version"),
        "etcd": _version(program("etcd"), "--version"),
        "kubectl": _version(program("kubectl"), "version", "--client"),
        "Chromium": _version(find_chromium(), "--version"),
    }
    software = ", ".join(f"{name} {number}" for name, number in versions.items() if number)
    return f"{cores} and {psutil.virtual_memory().total / 1e9:.0f} GB; {software}"


def _version(path: str | None, *arguments: str) -> str:
    if not path:
        return ""
    said = subprocess.run([path, *arguments], capture_output=True, text=True, timeout=60).stdout
    found = re.search(r"\d+(\.\d+)+", said)
    return found[0] if found else ""
