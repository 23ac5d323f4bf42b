"""The `xpviz` command with shorter waits, which `HASTE` gives as {"module.CONSTANT": seconds}."""

import json
import os
import runpy
from importlib import import_module

if __name__ == "__main__":
    for path, value in json.loads(os.environ["HASTE"]).items():
        module, name = path.split(".")
        holder = import_module(f"xpviz.sources.cluster.{module}")
        assert hasattr(holder, name), path
        setattr(holder, name, value)
    runpy.run_module("xpviz", run_name="__main__")
