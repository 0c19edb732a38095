"""`elmbench predict RUN FILE`: a saved model's predictions for new rows."""

import os
from pathlib import Path
from typing import Any

from elmbench.errors import UserError, unknown
from elmbench.files import expanded
from elmbench.settings.catalogue import allow_imports

USAGE = "elmbench predict RUN new.csv output=predictions.csv"
ABOUT_THE_FILE = ("separator", "header", "decimal", "encoding", "sheet", "missing")
SETTINGS = ("output", "model", "trust", *ABOUT_THE_FILE)


def predict(words: list[str], config_dir: str | None = None) -> int:
    entries = [word.removeprefix("data=") for word in words if _is_path(word)]
    settings = dict(_setting(word) for word in words if not _is_path(word))
    if len(entries) < 2:
        raise UserError(f"predict takes a run's folder and the new rows, as in: {USAGE}")
    run = expanded(entries[0])
    if not run.exists():
        raise UserError(f"There is no {run}. Name a run's folder and the new rows, as in: {USAGE}")

    from elmbench.winner.loading import open_model
    from elmbench.winner.new_rows import read_new_rows
    from elmbench.winner.predictions import (
        check_output,
        describe_outcome,
        holds_predictions,
        write_predictions,
    )

    if "trust" in settings:
        allow_imports(config_dir)
    model = open_model(run, settings.get("model"), settings.get("trust", ()))
    found = [path for entry in entries[1:] for path in _find(entry, bool(model.schema.image_shape))]
    output = expanded(settings.get("output", "predictions.csv"))
    if len(found) > 1 and holds_predictions(output):  # a folder or a pattern may take it in
        found = [path for path in found if not output.samefile(path)]
    check_output(output, found)
    options = {key: settings[key] for key in ABOUT_THE_FILE if key in settings}
    outcome = write_predictions(model, read_new_rows(found, model.schema, options), output)
    print(f"{model.title} predicted {outcome.n_rows:,} row(s): {output}")
    for line in describe_outcome(model, outcome):
        print(f"  {line}")
    return 0


def _find(entry: str, are_images: bool) -> list[Path]:
    """The tables, or the images and their folders, that an entry of `data=` would stand for."""
    from elmbench.data.paths import find_sources

    exists = os.path.exists(expanded(entry))  # noqa: PTH110  (`Path.exists` raises on a long list of names)
    if exists and are_images:
        return [expanded(entry)]
    if not exists and entry.startswith("[") and _items(entry):
        return [path for item in _items(entry) for path in _find(item, are_images)]
    return [path for source in find_sources(entry) for path in (source.path, source.test) if path]


def _is_path(word: str) -> bool:
    key, equals, _ = word.partition("=")
    return not equals or key == "data" or (key not in SETTINGS and expanded(word).exists())


def _setting(word: str) -> tuple[str, Any]:
    key, _, value = word.partition("=")
    if key not in SETTINGS:
        raise unknown("setting of predict", key, SETTINGS)
    if not value:
        raise UserError(f"{key}= has no value. Give one, or leave it out.")
    if key in ("trust", "missing"):
        return key, _items(value)
    if key == "header":
        if value.lower() not in ("true", "false"):
            raise UserError(f"header={value} is neither true nor false. Pass one of those.")
        return key, value.lower() == "true"
    return key, _unquoted(value)


def _items(text: str) -> list[str]:
    return [_unquoted(item.strip()) for item in text.strip("[]").split(",") if item.strip()]


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text
