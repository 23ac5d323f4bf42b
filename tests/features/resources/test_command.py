import subprocess
import sys

import orjson
import pytest

from tests.features.resources.conftest import objects
from xpviz.cli.arguments import parse
from xpviz.errors import UserError
from xpviz.features.resources import command


def test_on_a_file(tmp_path):
    (dump := tmp_path / "dump.json").write_bytes(orjson.dumps({"kind": "List", "items": objects()}))
    asked = ["engineVersion=13*", "-namespace:_cluster", "-f", dump, "--sort", "-engineVersion"]
    done = subprocess.run(
        [sys.executable, "-m", "xpviz", "get", *asked, "-c", "engineVersion,regoin"],
        capture_output=True,
        text=True,
    )
    assert [" ".join(line.split()) for line in done.stdout.splitlines()] == [
        "NAMESPACE KIND NAME HEALTH ENGINEVERSION REGOIN ROOT OWNER",
        "shop Instance carts healthy 13.10 (wanted 14.1) - App/store retail",
        "shop Instance orders healthy 13.4 - App/store retail",
    ]
    assert "Did you mean region?" in done.stderr


def test_a_mistake_is_found_before_the_source_is_read():
    with pytest.raises(UserError, match=r"is:rot\n +\^{6}$"):
        command.get(parse(["get", "kind:App", "-f", "absent.yaml", "is:rot"]))
