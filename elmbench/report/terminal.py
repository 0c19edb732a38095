"""What a run prints when it ends."""

import re
import shutil
from dataclasses import replace

from elmbench.report.parts import Answer, Ruling
from elmbench.report.tables.formats import paragraph, to_terminal
from elmbench.report.tables.table import Table

USUAL_WIDTH = 110  # columns, where the output is no terminal


def _narrowed(table: Table) -> Table:
    """Lets a heading such as DropMCVELM wrap, so that twelve models fit side by side."""
    columns = [replace(c, title=re.sub(r"^Drop(?=[A-Z]*ELM)", "Drop ", c.title)) for c in table.columns]
    return replace(table, columns=columns)


def summary(table: Table, notices: list[str], rulings: list[Ruling], answers: list[Answer]) -> str:
    """The table comes first and the answers last, so that these stay on the screen."""
    width = shutil.get_terminal_size((USUAL_WIDTH, 24)).columns
    blocks = [[notice] for notice in notices]
    blocks += [
        [f"{ruling.statement}: {ruling.verdict.upper()}.", f"  {ruling.summary}"] for ruling in rulings
    ]
    for answer in answers:
        facts = [f"  {fact.figure} {fact.text}" for fact in answer.facts]
        blocks.append([answer.headline, *facts, *[f"  {answer.explanation}"] * bool(answer.explanation)])
    texts = ["\n".join(paragraph(line, width, "  ") for line in block) for block in blocks]
    return "\n\n".join([to_terminal(_narrowed(table), width), *texts])
