"""A setting that the user gives must reach some model. One that a config file gives to many need not."""

from collections.abc import Collection, Sequence

from elmbench.errors import UserError, unknown
from elmbench.settings.config import Config
from elmbench.settings.schema import checked

FOR_SOME_MODELS = ("grid", "n_hidden", "neighbours", "solver")
FOR_SCORING = ("nested", "focus", "headline")
GIVEN_ONLY = "cv.given_splits_only_above"

# A composed `Config` may be copied and changed freely, so its values are noted here, to be told from others.
_composed: set[tuple[str, str]] = set()


def refuse_unused(runs: Sequence[tuple[Config, Collection[str]]]) -> None:
    """Raises for a key that is given to these runs, and that no model of any of them reads."""
    for key in FOR_SCORING:
        if {config.timing is None for config, given in runs if key in given} == {False}:
            raise UserError(f"{key} would have no effect, because a timing run scores nothing. Leave it out.")
    for config, given in runs:
        for key in given:
            if key.startswith(GIVEN_ONLY):
                _check_given_splits_limit(config, key)
    keys = [key for _, given in runs for key in given if key.partition(".")[0] in FOR_SOME_MODELS]
    if not keys:
        return
    from elmbench.study.models import check_settings_are_used, complete_models  # a typo skips SciPy

    completed = [(checked(config), given) for config, given in runs]
    for config, _ in completed:
        complete_models(config)
    for key in dict.fromkeys(keys):
        errors = []
        concerned = [config for config, given in completed if key in given]
        for config in concerned:
            try:
                check_settings_are_used(config, [key])
            except UserError as error:
                errors.append(error)
        if len(errors) == len(concerned):
            raise errors[0]


def _check_given_splits_limit(config: Config, key: str) -> None:
    if not config.cv.given_splits:
        raise UserError(f"{GIVEN_ONLY} would have no effect, because cv.given_splits is false. Leave it out.")
    if (name := key.removeprefix(GIVEN_ONLY).removeprefix(".")) and name not in config.model:
        raise unknown("model of this run", name, config.model)


def note_composed(config: Config) -> None:
    _composed.update(_values(config))


def keys_set_by_hand(config: Config) -> list[str]:
    """Of the settings for some models, those whose value is neither the default nor was ever composed."""
    return sorted(key for key, _ in _values(checked(config)) - _values(Config()) - _composed)


def _values(config: Config) -> set[tuple[str, str]]:
    values = {key: getattr(config, key) for key in FOR_SOME_MODELS if key != "grid"}
    values |= {f"grid.{axis}": searched for axis, searched in vars(config.grid).items()}
    return {(key, repr(value)) for key, value in values.items()}
