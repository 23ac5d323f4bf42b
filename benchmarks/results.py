"""What a run measured, as a JSON file that is rewritten after each part."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self


@dataclass
class Outcome:
    figures: dict[str, float] = field(default_factory=dict)
    error: str = ""
    profile: str = ""
    seconds: float = 0
    load_average: float = 0


@dataclass
class Results:
    trees: int
    idle_kinds: int
    machine: str
    load_before: float
    parts: dict[str, Outcome] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> Self:
        fields = json.loads(path.read_text())
        parts = {name: Outcome(**outcome) for name, outcome in fields["parts"].items()}
        return cls(**fields | {"parts": parts})

    def write(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f"{path.name}.new")
        draft.write_text(json.dumps(asdict(self), indent=2) + "\n")
        draft.replace(path)
