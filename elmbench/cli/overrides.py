"""Overrides as people type them, checked and put into Hydra's grammar."""

import itertools
import os
import re
from collections.abc import Callable
from functools import partial, reduce
from typing import Any, get_origin

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from elmbench.errors import UserError
from elmbench.files import expanded
from elmbench.settings.catalogue import GROUPS, NESTED, Catalogue
from elmbench.settings.config import TEXT_KEYS, Config
from elmbench.settings.presets import choice, key_of, quote
from elmbench.settings.schema import type_of
from elmbench.shell import command_line

QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
ALTERNATIVE = r"\[[^]]*\]|[^,]+"  # in a sweep over names, one name or one list of them
NEVER_SWEPT = ("output_dir", "cache_dir", "separator", "decimal")
# An interpolation calls a resolver, as in ${oc.env:HOME}, or names a setting.
INTERPOLATION = rf"\$\{{(?:[\w.]+:|(?:{'|'.join(vars(Config()))})[.}}])"


def with_single_quotes(override: str) -> str:
    """Returns the prepared override with single quotes around its text, to stand inside a shell's double ones."""
    return re.sub(QUOTED, lambda text: QuotedString(unquoted(text[0]), Quote.single).with_quotes(), override)


def map_paths(override: str, change: Callable[[str], str]) -> str:
    """Returns the prepared override, with `change` applied to each of its values that may be a path."""
    head, _, value = override.partition("=")
    if key_of(override).rpartition(".")[2] in TEXT_KEYS or not value:
        return override
    parsed = _parse(override).value()
    texts: list[Any] = parsed if isinstance(parsed, list) else [parsed]
    if not all(isinstance(text, str) for text in texts) or (changed := list(map(change, texts))) == texts:
        return override
    joined = ",".join(map(quote, changed))
    return f"{head}=[{joined}]" if isinstance(parsed, list) else f"{head}={joined}"


def prepare(typed: list[str], catalogue: Catalogue, sweep: bool = False) -> list[str]:
    """Returns overrides that Hydra will take. Of two with the same key the later stands, but additions add up."""
    words = [_prepare(word, catalogue, sweep) for word in typed]
    prepared = {override.partition("=")[0]: override for override in words}
    for group in NESTED:  # Hydra would drop an addition to a list that was typed too, or the first of two
        if added := [override for override in words if override.startswith(f"+{group}=")]:
            prepared[f"+{group}"] = reduce(_joined, added)
        if added and group in prepared:
            prepared[group] = _joined(prepared[group], prepared.pop(f"+{group}"))
    if "data" in prepared and {"dataset", "+dataset"} & prepared.keys():
        raise UserError("data= replaces the datasets, so it can't go with dataset=. Give one of the two.")
    return list(prepared.values())


def expand(overrides: list[str]) -> list[list[str]]:
    """Returns the overrides of each job of a sweep, in the order in which Hydra numbers the jobs."""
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
        raise UserError(f'can\'t read {override}. Write KEY=VALUE, or "KEY=[A,B]" for a list.') from None


def _prepare(override: str, catalogue: Catalogue, sweep: bool) -> str:
    """Returns one typed override in Hydra's grammar."""
    head, equals, value = override.partition("=")
    key = key_of(override)
    if key in ("hydra.run.dir", "hydra.sweep.dir", "hydra.sweep.subdir", "hydra.mode"):
        raise UserError(f"elmbench sets {key} itself. Use output_dir= for the folder, and -m for a sweep.")
    if re.match("hydra[./]", key):
        return override
    if not equals and not head.startswith("~"):
        raise UserError(
            f"'{override}' is neither KEY=VALUE nor one of the subcommands predict, report and check. "
            "Pass a file as data=PATH, and put double quotes around an override that holds spaces."
        )
    kind = _type_of_value(key, value)
    if head.startswith("~"):
        return override
    if not value:
        raise UserError(f"{key} has no value. Write {key}=VALUE, with no space after the sign.")
    value = _names(key, value, catalogue) if key in GROUPS else _value(key, value, kind, sweep)
    prepared = f"{_head(head)}={value}"
    if _parse(prepared).is_sweep_override() and not sweep:
        takes_list = key in (*NESTED, "scale") or get_origin(kind) is list
        remedy = f"Write {command_line(f'{key}=[{value}]')} for a list" if takes_list else "Give one"
        raise UserError(f"{override} has several values. {remedy}, or add -m to sweep.")
    return prepared


def _type_of_value(key: str, value: str) -> Any:
    """Returns the type that the value is read as, or None for names to choose from. Raises for an unknown key."""
    if key in (*GROUPS, "scale"):
        return None
    lists_runs = key == "stored_baselines" and value.lower() not in ("true", "false")
    lists_data = key == "data" and is_list(value) and not exists(value)
    return list[str] if lists_runs or lists_data else type_of(key)


def _head(typed: str) -> str:
    """Returns the key with the plus signs that Hydra needs for it."""
    key = key_of(typed)
    if key.startswith("cv.given_splits_only_above"):  # any model may be named, in the experiment or not
        return f"++{key}"
    return key if key in GROUPS and key not in NESTED else typed


def _names(group: str, value: str, catalogue: Catalogue) -> str:
    """Returns the checked names of a group's files, for each alternative of a sweep."""
    alternatives = map(unquoted_items, re.findall(ALTERNATIVE, value))
    return ",".join(choice(group, names, catalogue) for names in alternatives)


def _value(key: str, value: str, kind: Any, sweep: bool) -> str:
    """Returns the value with its text quoted, for each alternative of a sweep. Hydra reads the other types."""
    name = key.rpartition(".")[2]
    text = partial(_text, name)
    if kind is str:
        is_single = not sweep or name in NEVER_SWEPT or exists(value)
        return text(value) if is_single else ",".join(map(text, _split(value)))
    if kind == list[str]:
        alternatives = re.split(r"(?<=\]),(?=\[)", value) if sweep else [value]
        return ",".join(f"[{','.join(map(text, list_items(items)))}]" for items in alternatives)
    return value


def _text(key: str, typed: str) -> str:
    """Returns typed text in Hydra's grammar. `null` and `${…}` mean nothing in the name of a column or of a file."""
    is_quoted, bare = re.fullmatch(QUOTED, typed), unquoted(typed)
    is_name = key in TEXT_KEYS or (key in ("data", "test", "path") and exists(bare))
    if not is_name and typed.lower() == "null":
        return typed
    if not is_name and re.search(INTERPOLATION, bare):
        return typed if is_quoted else quote(typed)
    if is_quoted:  # it may have been prepared before
        return re.sub(r"(?<!\\)\$\{", r"\\${", typed)
    return quote(re.sub(r"(\\*)\$\{", r"\1\1\\${", typed))


def unquoted(text: str) -> str:
    """Returns the text that Hydra reads between the quotes, if it has any."""
    return str(_parse(f"text={text}").value()) if re.fullmatch(QUOTED, text) else text


def exists(path: str) -> bool:
    return os.path.exists(expanded(path))  # noqa: PTH110  (`Path.exists` raises on a long list of names)


def _split(text: str) -> list[str]:
    return [item.strip() for item in re.findall(rf"\s*(?:{QUOTED})\s*(?=,|$)|[^,]+", text)]


def is_list(text: str) -> bool:
    return text.startswith("[") and text.endswith("]")


def list_items(text: str) -> list[str]:
    """Returns the items of `[a,b]`. Anything else is one item."""
    return _split(text[1:-1]) if is_list(text) else [text]


def unquoted_items(text: str) -> list[str]:
    return list(map(unquoted, list_items(text)))


def _joined(first: str, second: str) -> str:
    """Returns the first override with the names of both. In a sweep each pair of alternatives gives a list."""
    alternatives = [re.findall(ALTERNATIVE, override.partition("=")[2]) for override in (first, second)]
    pairs = itertools.product(*alternatives)
    lists = [",".join(dict.fromkeys(list_items(earlier) + list_items(added))) for earlier, added in pairs]
    return f"{first.partition('=')[0]}=[{'],['.join(lists)}]"
