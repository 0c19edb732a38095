"""What a report is made of."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from elmbench.report.figures.canvas import Picture
from elmbench.report.tables.table import Table


@dataclass(frozen=True)
class Code:
    """Lines for the reader to copy."""

    text: str


Item = Table | Picture | Code | str  # text is a paragraph


@dataclass(frozen=True)
class Fact:
    heading: str
    figure: str
    text: str  # continues from the figure


@dataclass(frozen=True)
class Answer:
    """A headline that a report opens with, and what backs it."""

    headline: str
    facts: list[Fact] = field(default_factory=list)
    warning: bool = False
    explanation: str = ""
    picture: Picture | None = None


@dataclass(frozen=True)
class Ruling:
    """The verdict on a claim."""

    statement: str
    verdict: str
    summary: str
    evidence: Table | None = None


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    items: list[Item]
    parts: list["Section"] = field(default_factory=list)  # folded away until a reader opens one
    filed: bool = True  # its tables are also written to tables/

    def files(self) -> Iterator[Table | Picture]:
        """The tables and figures that get files of their own."""
        for item in self.items:
            if isinstance(item, Picture) or (isinstance(item, Table) and self.filed):
                yield item
        for part in self.parts:
            yield from part.files()


def present(*items: Item | None) -> list[Item]:
    """The items that a run has."""
    return [item for item in items if item]


def with_content(sections: Iterable[Section]) -> list[Section]:
    return [section for section in sections if section.items or section.parts]
