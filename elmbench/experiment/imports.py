"""The user's own code, named in a model file."""

import pkgutil
from typing import Any

from elmbench.errors import UserError


def imported(path: str) -> Any:
    """The function or class at a dotted path such as `sklearn.svm.SVC`."""
    try:
        return pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        raise UserError(f"'{path}' can't be imported ({error}). Is its folder on PYTHONPATH?") from None
