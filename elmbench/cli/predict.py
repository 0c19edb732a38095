"""`elmbench predict RUN FILE` writes a saved model's predictions for new rows."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from elmbench.cli.overrides import exists, is_list, unquoted, unquoted_items
from elmbench.data.paths import find_sources
from elmbench.errors import UserError, check_known
from elmbench.files import expanded
from elmbench.settings.catalogue import allow_imports
from elmbench.winner.loading import open_model
from elmbench.winner.new_rows import ABOUT_THE_BACKBONE, read_new_rows
from elmbench.winner.predictions import (
    PredictOptions,
    check_output,
    describe_outcome,
    holds_predictions,
    write_predictions,
)

ABOUT_THE_FILE = ("separator", "header", "decimal", "encoding", "sheet", "missing")
SHARES = ("coverage", "threshold")
SETTINGS = ("output", "model", "trust", *SHARES, *ABOUT_THE_FILE, *ABOUT_THE_BACKBONE)


def predict(words: list[str], config_dir: str | None) -> None:
    """Writes the predictions that the words after `predict` ask for, and prints what there is to know."""
    entries = [word.removeprefix("data=") for word in words if _is_path(word)]
    settings = dict(_setting(word) for word in words if not _is_path(word))
    if len(entries) < 2 or not exists(entries[0]):
        raise UserError("predict takes an existing run and the new rows, as in: elmbench predict RUN new.csv")
    if "trust" in settings:
        allow_imports(config_dir)
    model = open_model(expanded(entries[0]), settings.get("model"), settings.get("trust", ()))
    found = [path for entry in entries[1:] for path in _find(entry, bool(model.schema.image_shape))]
    output = expanded(settings.get("output", "predictions.csv"))
    if len(found) > 1 and holds_predictions(output):  # a folder or a pattern may take it in
        found = [path for path in found if not output.samefile(path)]
    check_output(output, found)
    options = {key: settings[key] for key in (*ABOUT_THE_FILE, *ABOUT_THE_BACKBONE) if key in settings}
    request = PredictOptions(settings.get("coverage"), settings.get("threshold"))
    outcome = write_predictions(model, read_new_rows(found, model.schema, options), output, request)
    headline = f"{model.title} predicted {outcome.n_rows:,} row(s): {output}"
    print(headline, *describe_outcome(model, outcome), sep="\n  ")


def _find(entry: str, are_images: bool) -> list[Path]:
    """Returns the tables, or the images and their folders, that an entry of `data=` would stand for."""
    if are_images and exists(entry):
        return [expanded(entry)]
    if is_list(entry) and not exists(entry) and (items := unquoted_items(entry)):
        return [path for item in items for path in _find(item, are_images)]
    return [path for source in find_sources(entry) for path in (source.path, source.test) if path]


def _is_path(word: str) -> bool:
    key, equals, _ = word.partition("=")
    return not equals or key == "data" or (key not in SETTINGS and exists(word))


def _share(key: str, value: str) -> float:
    with suppress(ValueError):
        if 0 < float(value) < 1:
            return float(value)
    raise UserError(f"{key}={value} is not a number between 0 and 1. Pass one such as {key}=0.8.")


def _setting(word: str) -> tuple[str, Any]:
    key, _, value = word.partition("=")
    check_known("setting of predict", [key], SETTINGS)
    if not value:
        raise UserError(f"{key}= has no value. Give one, or leave it out.")
    if key == "header" and value.lower() not in ("true", "false"):
        raise UserError(f"header={value} is neither true nor false. Pass one of those.")
    if key in SHARES:
        return key, _share(key, value)
    if key in ("trust", "missing"):
        return key, unquoted_items(value if is_list(value) else f"[{value}]")
    return key, value.lower() == "true" if key == "header" else unquoted(value)
