"""How messages and reports count things and list names."""

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    """Returns the number with its noun, as in `1 row` and `2 classes`."""
    plural = f"{noun}es" if noun.endswith("s") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def listed(names: Sequence[str], most: int = 6) -> str:
    """Joins names with commas, and leaves out the middle of a long list."""
    return ", ".join(names if len(names) <= most else [*names[: most - 1], "…", names[-1]])
