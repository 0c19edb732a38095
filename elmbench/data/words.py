"""The words of a cell in any script, and what tells text from names and codes."""

import re
import unicodedata
from functools import cache

import numpy as np

SEVERAL = 2.5  # words in a cell, on average
LONGEST_NAME = 5  # words
LONGEST_WORD = 30  # characters. A longer run is cut into several words.
N_JUDGED = 500  # cells
# Thai, Lao, Burmese, Khmer, Japanese and Chinese have no spaces, so each character counts as a word. So does an emoji.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U0001f300-\U0001faff"


@cache
def _word() -> re.Pattern[str]:
    """Python takes no combining mark for a letter, which would cut Hindi and Tamil words at their vowels."""
    marks = "".join(sign for sign in map(chr, range(2**16)) if unicodedata.category(sign).startswith("M"))
    letter = rf"(?![{_UNSPACED}_])[\w{marks}\u200c\u200d]"
    return re.compile(rf"[{_UNSPACED}][{marks}]{{0,3}}|(?:{letter}){{1,{LONGEST_WORD}}}")


def words_of(cell: str) -> str:
    """Returns the cell's words in lower case, with a space between them and without punctuation."""
    return " ".join(_word().findall(cell.casefold()))


def are_texts(cells: list[str], is_named_as_names: bool, takes_names: bool = False) -> bool:
    """Tells whether distinct cells hold several words, and name no people. With `takes_names`, they may."""
    cells = cells[:: 1 + len(cells) // N_JUDGED]
    lengths = list(map(_count_words, cells))
    if takes_names:
        return bool(np.median(lengths) > 1)
    are_names = is_named_as_names or np.mean(list(map(_is_spelled_as_name, cells))) > 0.75
    # A name with a digit, such as `Volvo 145 Estate`, is that of a thing.
    names_things = np.mean([any(map(str.isdigit, cell)) for cell in cells]) > 0.05
    names_people = are_names and not names_things and np.median(lengths) <= LONGEST_NAME
    return bool(np.mean(lengths) >= SEVERAL and not names_people)


def _count_words(cell: str) -> float:
    """Counts the runs between spaces or commas that have letters and no digit, so an address or a code is one at most.

    In a script without spaces, two characters make a word.
    """
    spaced, n_unspaced = re.subn(f"[{_UNSPACED}]", " ", cell)
    runs = [run for run in re.split(r"[\s,;|]+", spaced) if not re.search(r"[\d@]", run)]
    return n_unspaced / 2 + sum(any(map(str.isalpha, run)) for run in runs)


def _is_spelled_as_name(cell: str) -> bool:
    """Tells whether it starts each word with a capital, but for one or two such as `van der`."""
    words = _word().findall(cell)
    lower = [word for word in words if not word[0].isupper()]
    return 2 * len(lower) <= len(words) and all(len(word) <= 3 for word in lower)
