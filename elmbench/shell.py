"""Commands as we print them, so that they work as typed in cmd.exe, PowerShell and a POSIX shell."""

import re
import shlex

NEEDS_NO_QUOTES = r"[\w./:=+-]+"
# What a POSIX shell or PowerShell acts on even between double quotes.
ACTIVE_IN_DOUBLE_QUOTES = r"""["`“”„]|\$[\w{(\[$?^*@#!-]|![^\s=]|\\(?:[\\$]|$)"""


def command_line(*words: str) -> str:
    """Returns the words as they must be typed, each in double quotes if it needs any.

    No spelling of a word such as `$name` suits all three shells. It gets the single quotes of a POSIX shell, so
    that nothing in it is expanded there or in PowerShell. `shlex.split` always gives the words back.
    """
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    if re.fullmatch(NEEDS_NO_QUOTES, word):
        return word
    return shlex.quote(word) if re.search(ACTIVE_IN_DOUBLE_QUOTES, word) else f'"{word}"'
