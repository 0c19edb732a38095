"""Overrides as people type them, checked and put into Hydra's grammar."""

import itertools
import re
from typing import get_origin

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from elmbench.cli.catalogue import GROUPS, NESTED, Catalogue
from elmbench.cli.messages import unknown
from elmbench.cli.schema import type_of
from elmbench.errors import UserError
from elmbench.files import expanded

QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
PLAIN = r"(?!(?i:true|false|inf|nan)$)[A-Za-z/][A-Za-z0-9_./:-]*"  # Hydra reads this as the same text
NEVER_SWEPT = ("output_dir", "cache_dir")


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def named_datasets(overrides: list[str]) -> list[str]:
    """The datasets that a job's prepared overrides ask for by name."""
    values = [override.partition("=")[2] for override in overrides if re.match(r"\+?dataset=", override)]
    return [name.strip('"') for value in values for name in _items(value)]


def quote(text: str) -> str:
    """Text in the form that Hydra reads back unchanged."""
    if re.fullmatch(f"{PLAIN}|{QUOTED}", text):
        return text
    return QuotedString(text, Quote.double).with_quotes()


def prepare(typed: list[str], catalogue: Catalogue, sweep: bool = False) -> list[str]:
    """Overrides that Hydra will take. Of two with the same key, the later stands."""
    each = (_prepare(override, catalogue, sweep) for override in typed)
    prepared = {override.partition("=")[0]: override for override in each}
    if "data" in prepared and {"dataset", "+dataset"} & prepared.keys():
        raise UserError("data= replaces the datasets, so it can't go with dataset=. Give one of the two.")
    return list(prepared.values())


def expand(overrides: list[str]) -> list[list[str]]:
    """The overrides of each job of a sweep, in the order in which Hydra numbers the jobs."""
    return [list(job) for job in itertools.product(*map(_alternatives, overrides))]


def _alternatives(override: str) -> list[str]:
    parsed = _parse(override)
    if not parsed.is_sweep_override():
        return [override]
    values = list(parsed.sweep_string_iterator()) if parsed.is_discrete_sweep() else []
    if not values:
        raise UserError(f"{override} lists no values. Write them out, as in {key_of(override)}=1,2,3.")
    return [f"{parsed.get_key_element()}={value}" for value in values]


def _parse(override: str) -> Override:
    try:
        return OverridesParser.create().parse_overrides([override])[0]
    except HydraException:
        raise UserError(f"can't read '{override}'. Write KEY=VALUE, or 'KEY=[A,B]' for a list.") from None


def _prepare(override: str, catalogue: Catalogue, sweep: bool) -> str:
    head, equals, value = override.partition("=")
    key = key_of(override)
    if key in ("hydra.run.dir", "hydra.sweep.dir", "hydra.sweep.subdir", "hydra.mode"):
        raise UserError(f"elmbench sets {key} itself. Use output_dir= for the folder, and -m for a sweep.")
    if re.match("hydra[./]", key):
        return override
    if not equals and not head.startswith("~"):
        raise UserError(
            f"'{override}' is neither KEY=VALUE nor one of the subcommands report and check. "
            "Pass a file as data=PATH, and put quotes around an override that holds spaces."
        )
    kind = None if key in GROUPS else type_of(key)
    if head.startswith("~"):
        return override
    if not value:
        raise UserError(f"{key} has no value. Write {key}=VALUE, with no space after the sign.")
    if key in GROUPS:
        head = head if key in NESTED else key
        value = _names(key, value, catalogue[key])
    elif kind is str and not (key == "data" and _is_list(value) and not expanded(value).exists()):
        is_one = not sweep or key in NEVER_SWEPT or expanded(value).exists()
        value = quote(value) if is_one else ",".join(map(quote, _split(value)))
    elif kind in (str, list[str]):
        lists = re.split(r"(?<=\]),(?=\[)", value) if sweep else [value]
        value = ",".join(f"[{','.join(map(quote, _items(one)))}]" for one in lists)
    prepared = f"{head}={value}"
    if _parse(prepared).is_sweep_override() and not sweep:
        is_list = key in (*NESTED, "scale") or get_origin(kind) is list
        remedy = f"Write '{key}=[{value}]' for a list, or add" if is_list else "Give one, or add"
        raise UserError(f"{override} has several values. {remedy} -m to sweep.")
    return prepared


def _split(text: str) -> list[str]:
    return [item.strip() for item in re.findall(rf"\s*(?:{QUOTED})\s*(?=,|$)|[^,]+", text)]


def _is_list(text: str) -> bool:
    return text.startswith("[") and text.endswith("]")


def _items(text: str) -> list[str]:
    """The items of `[a,b]`. Anything else is one item."""
    return _split(text[1:-1]) if _is_list(text) else [text]


def _names(group: str, value: str, choices: list[str]) -> str:
    alternatives = []
    for alternative in re.findall(r"\[[^]]*\]|[^,]+", value):
        names = list(dict.fromkeys(name.strip("'\"") for name in _items(alternative)))
        for name in names:
            if name not in choices:
                raise unknown(group, name, choices)
        if group not in NESTED and len(names) != 1:
            raise UserError(f"a run has one {group}. For several, write -m {group}={','.join(names)}.")
        quoted = ",".join(map(quote, names))
        alternatives.append(quoted if len(names) == 1 else f"[{quoted}]")
    return ",".join(alternatives)
