"""The lines of a Composition that are shown with an error."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class CodeLine:
    number: int | None
    """None for YAML that xpviz generated, whose line numbers would not match the author's file."""
    text: str
    marked: bool = False


@dataclass(frozen=True, slots=True)
class Excerpt:
    step: str = ""
    place: str = ""
    """Such as `line 51` or `resources[2].patches[0]`. Empty if it is not known."""
    line: int | None = None
    lines: tuple[CodeLine, ...] = ()
    certain: bool = False
    note: str = ""
    """Why it is not certain, or how the error's line number relates to the code."""
    composition: str = ""
    revision: str = ""
    """Empty if the lines are from the Composition, because the revision was not read."""
    revision_number: int = 0

    @property
    def title(self) -> str:
        revision = f"revision {self.revision_number}" if self.revision_number else self.revision
        parts = (self.composition, revision, self.step and f'step "{self.step}"', self.place)
        return ", ".join(filter(None, parts))

    @property
    def text(self) -> str:
        """The lines as a compiler would print them."""
        width = max((len(str(line.number or "")) for line in self.lines), default=0)
        return "\n".join(
            f"{'>' if line.marked else ' '} {line.number or '':>{width}} | {line.text}".rstrip()
            for line in self.lines
        )
