"""`elmbench predict RUN FILE`: a saved model's predictions for new rows."""

from typing import Any

from elmbench.errors import UserError, unknown
from elmbench.files import expanded
from elmbench.settings.catalogue import allow_imports

USAGE = "elmbench predict RUN new.csv output=predictions.csv"
ABOUT_THE_FILE = ("separator", "header", "decimal", "encoding", "sheet", "missing")
SETTINGS = ("output", "model", "trust", *ABOUT_THE_FILE)


def predict(words: list[str], config_dir: str | None = None) -> int:
    paths = [expanded(word) for word in words if _is_path(word)]
    settings = dict(_setting(word) for word in words if not _is_path(word))
    if len(paths) != 2:
        raise UserError(f"predict takes a run's folder and one file or folder of new rows, as in: {USAGE}")
    run, source = paths
    for path in paths:
        if not path.exists():
            raise UserError(f"There is no {path}. Name a run's folder and the new rows, as in: {USAGE}")

    from elmbench.winner.loading import open_model
    from elmbench.winner.new_rows import read_new_rows
    from elmbench.winner.predictions import check_output, describe_score, write_predictions

    output = expanded(settings.get("output", "predictions.csv"))
    check_output(output, source)
    if "trust" in settings:
        allow_imports(config_dir)
    model = open_model(run, settings.get("model"), settings.get("trust", ()))
    options = {key: settings[key] for key in ABOUT_THE_FILE if key in settings}
    outcome = write_predictions(model, read_new_rows(source, model.schema, options), output.resolve())
    print(f"{model.title} predicted {outcome.n_rows:,} row(s): {output}")
    for line in (*outcome.notes, *describe_score(model, outcome)):
        print(f"  {line}")
    return 0


def _is_path(word: str) -> bool:
    key, equals, _ = word.partition("=")
    return not equals or (key not in SETTINGS and expanded(word).exists())


def _setting(word: str) -> tuple[str, Any]:
    key, _, value = word.partition("=")
    if key not in SETTINGS:
        raise unknown("setting of predict", key, SETTINGS)
    if not value:
        raise UserError(f"{key}= has no value. Give one, or leave it out.")
    if key in ("trust", "missing"):
        return key, [_unquoted(item.strip()) for item in value.strip("[]").split(",") if item.strip()]
    if key == "header":
        if value.lower() not in ("true", "false"):
            raise UserError(f"header={value} is neither true nor false. Pass one of those.")
        return key, value.lower() == "true"
    return key, _unquoted(value)


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text
