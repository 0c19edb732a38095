"""How figures and the scores' names are spelled, everywhere in a report."""

import math
from collections.abc import Sequence

NOTHING = "–"
METRICS = {"accuracy": "accuracy", "balanced_accuracy": "balanced accuracy", "macro_f1": "macro F1"}
SCALES = {"none": "unscaled", "standard": "standardised", "range": "range 0 to 1", "unit": "unit norm"}

BEST_ON_TEST = (
    "Best on test is the score of the grid point that did best on the test folds themselves, as the DropELM "
    "paper reports it. It is optimistic, the more so the larger a model's grid."
)
CORRECTED = (
    "The corrected score picks the grid point on a bootstrap resample and scores it on the samples left "
    "out, so it estimates what tuning delivers on new data."
)
NESTED = "The nested score picks the grid point on inner folds of each training part."


def percent(value: float) -> str:
    return NOTHING if math.isnan(value) else f"{value:.2f}"


def signed(value: float, digits: int = 2) -> str:
    if math.isnan(value):
        return NOTHING
    return f"{value:+.{digits}f}".replace("-", "−") if round(value, digits) else f"{0:.{digits}f}"


def interval(low: float, high: float, differences: bool = False) -> str:
    spell = signed if differences else percent
    return NOTHING if math.isnan(low) else f"[{spell(low)}, {spell(high)}]"


def p_value(value: float) -> str:
    return NOTHING if math.isnan(value) else "<0.001" if value < 0.001 else f"{value:.3f}"


def duration(seconds: float) -> str:
    if math.isnan(seconds):
        return NOTHING
    value, unit = (seconds, "s") if seconds >= 0.9995 else (seconds * 1000, "ms")
    return f"{value:,.0f} {unit}" if value >= 10 else f"{value:.1f} {unit}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "es" if noun.endswith("s") else "s")


def listed(names: Sequence[str], most: int = 6) -> str:
    """`a, b and c`, or the first few and a count of the rest."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    comma = "; " if any("," in name for name in names) else ", "
    return " and ".join(filter(None, [comma.join(names[:-1]), *names[-1:]]))
