"""What a report is made of."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from elmbench.report.canvas import Picture
from elmbench.report.table import Table

Item = Table | Picture | None  # None where the run doesn't have it


@dataclass(frozen=True)
class Fact:
    heading: str
    figure: str
    text: str  # continues from the figure


@dataclass(frozen=True)
class Answer:
    """A report opens with this headline, and with the facts that back it."""

    headline: str
    facts: list[Fact] = field(default_factory=list)
    warning: bool = False
    explanation: str = ""
    picture: Picture | None = None


@dataclass(frozen=True)
class Ruling:
    """A claim gets this verdict, on this evidence."""

    statement: str
    verdict: str
    summary: str
    evidence: Table | None = None


class Section:
    """Holds tables and figures under a title."""

    def __init__(self, anchor: str, title: str, *items: Item, filed: bool = True) -> None:
        self.anchor, self.title, self.items = anchor, title, [item for item in items if item]
        self.filed = filed  # whether its tables are also written to tables/
        self.parts: list[Section] = []  # these are folded away until a reader opens one

    def files(self) -> Iterator[Table | Picture]:
        """Yields the tables and figures that get files of their own."""
        yield from (item for item in self.items if self.filed or isinstance(item, Picture))
        for part in self.parts:
            yield from part.files()
