import os
import subprocess
import sys
from pathlib import Path


def test_the_tests_that_use_the_database_pass_on_postgresql(database):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "tests/store"]
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    done = subprocess.run(
        command,
        cwd=Path(__file__).parents[2],
        env=env | {"TEST_DATABASE_URL": database},
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stdout[-8000:]
