"""How numbers, scores and lists are written, everywhere in a report."""

import hashlib
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

NOTHING = "–"
METRIC_NAMES = {  # where the name is more than the setting's value with spaces
    "macro_f1": "macro F1",
    "g_mean": "G-mean",
    "roc_auc": "ROC AUC",
    "r2": "R²",
    "rmse": "RMSE",
    "mae": "MAE",
}
SCALES = {"none": "unscaled", "standard": "standardised", "range": "range 0 to 1", "unit": "unit norm"}

BEST_ON_TEST = (
    "Best on test is the score of the candidate that did best on the test rows themselves. It is optimistic, "
    "the more so the larger a model's grid."
)
CORRECTED = (
    "The corrected score picks the candidate on a bootstrap resample and scores it on the samples left "
    "out, so it estimates what tuning delivers on new data."
)


@dataclass(frozen=True)
class NumberFormat:
    """Writes the scores of one dataset with the same number of decimals."""

    digits: int = 2

    def __call__(self, value: float) -> str:
        if math.isnan(value):
            return NOTHING
        is_huge = abs(value) >= 10.0 ** (8 - self.digits)  # as from a model without a ridge
        text = f"{value:.2e}" if is_huge else f"{value:z.{self.digits}f}"
        return text.replace("-", "−", 1) if text.startswith("-") else text

    def signed(self, value: float) -> str:
        return f"+{self(value)}" if round(value, self.digits) > 0 else self(value)

    def interval(self, low: float, high: float, signed: bool = False) -> str:
        write = self.signed if signed else self
        return "" if math.isnan(low) else f"[{write(low)}, {write(high)}]"


two_places = NumberFormat()  # for percentages, their differences and ranks


def significant_digits(value: float) -> NumberFormat:
    """Returns the format that gives `value` four significant digits."""
    is_usable = math.isfinite(value) and value != 0
    return NumberFormat(min(max(3 - math.floor(math.log10(abs(value))), 0), 12) if is_usable else 3)


def p_value(value: float) -> str:
    return NOTHING if math.isnan(value) else "<0.001" if value < 0.001 else f"{value:.3f}"


def duration(seconds: float) -> str:
    if math.isnan(seconds):
        return NOTHING
    value, unit = (seconds, "s") if seconds >= 0.9995 else (seconds * 1000, "ms")
    return f"{value:,.0f} {unit}" if value >= 10 else f"{value:.1f} {unit}"


def in_prose(names: Sequence[str], most: int = 6) -> str:
    """Returns `a, b and c`, or the first few names and a count of the rest."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    comma = "; " if any("," in name for name in names) else ", "
    return " and ".join(filter(None, [comma.join(names[:-1]), *names[-1:]]))


def naming(opening: str, names: Sequence[str], most: int = 6) -> str:
    """Returns a sentence that ends in the names, or nothing if there are none."""
    return f"{opening} {in_prose(names, most)}." if names else ""


def sentences(*parts: str) -> str:
    """Joins the parts that aren't empty into one paragraph."""
    return " ".join(filter(None, parts))


def one_line(text: str) -> str:
    """Returns `text` without line breaks or the control codes that would steer a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+", " ", text)


def slug(name: str) -> str:
    """Returns a user's name as part of a file's name. Different names never share one."""
    plain = re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-")[:40]
    digest = hashlib.sha256(name.encode()).hexdigest()[:8]
    return plain if plain and plain == name else f"{plain}-{digest}".lstrip("-")
