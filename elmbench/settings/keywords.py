"""From the `models` and the keywords of `compare` to a `Config`."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike, fspath
from typing import Any

from elmbench.engine.model import Model
from elmbench.errors import UserError, check_known
from elmbench.settings.catalogue import read_catalogue
from elmbench.settings.config import Config
from elmbench.settings.presets import choice, compose, resolve, to_config
from elmbench.settings.schema import checked, default_focus, honour_given, type_of

Entries = dict[str, tuple[str | Model, Mapping[str, Any]]]  # by title: a built-in name or a model, and a grid


def config_from_keywords(
    models: Any, settings: dict[str, Any], config_dir: str | PathLike[str] | None, data: list[str]
) -> tuple[Config, list[str], dict[str, str]]:
    """Returns the settings, the keys that the user gave, and the name in the run for each other name of a model."""
    if "model" in settings and not isinstance(settings["model"], Mapping):
        raise UserError("compare takes its models as models=[...].")
    catalogue, entries = read_catalogue(None if config_dir is None else fspath(config_dir)), _entries(models)
    titles = {model: title for title, (model, _) in reversed(entries.items()) if isinstance(model, str)}
    # A base that `models` leaves out joins the run, since the verdict on a model rests on it.
    bases = _absent_bases(entries)
    entries |= {base: (base, {}) for base in bases}

    chosen = _chosen_files(settings, [*titles, *bases])
    given = _flattened({key: value for key, value in settings.items() if key not in chosen or key == "model"})
    overrides = [f"{group}={choice(group, names, catalogue)}" for group, names in chosen.items()]
    values = resolve(compose(overrides, catalogue)) | {"data": data[0] if len(data) == 1 else data}
    config = to_config(values, overrides, catalogue)
    if entries:
        config = _with_models(config, entries, titles, is_focus_given=values["focus"] is not None)
    _assign_all(config, given, titles)
    config = checked(config)
    honour_given(config, [*given, "model"] if entries else given)
    aliases = {model.title: name for name, model in config.model.items() if model.title}
    return config, [*given, *chosen], aliases | titles


def _absent_bases(entries: Entries) -> list[str]:
    """Returns the bases that are among the entries under neither a title nor a built-in name."""
    present = [*entries, *(model for model, _ in entries.values() if isinstance(model, str))]
    bases = [model.base for model, _ in entries.values() if isinstance(model, Model)]
    return [base for base in bases if base and base not in present]


def _chosen_files(settings: dict[str, Any], models: list[str]) -> dict[str, list[str]]:
    """Returns the names of the config files to compose, by their group."""
    chosen = {key: [settings[key]] for key in ("experiment", "grid") if isinstance(settings.get(key), str)}
    return chosen | {"model": models} if models else chosen


def _assign_all(config: Config, given: dict[str, Any], titles: dict[str, str]) -> None:
    """Sets each dotted key. `focus` may be the built-in name of a model that runs under another title."""
    if isinstance(focus := given.get("focus"), str) and focus not in config.model:
        given = given | {"focus": titles.get(focus, focus)}
    for key, value in given.items():
        _assign(config, key, value)


def _entries(models: Any) -> Entries:
    if models is None:
        return {}
    items = list(models.values()) if isinstance(models, Mapping) else models
    entries = [_entry(item) for item in (items if isinstance(items, list | tuple) else [items])]
    titles = [model if isinstance(model, str) else model.title or "Mine" for model, _ in entries]
    titles = list(map(str, models)) if isinstance(models, Mapping) else titles
    if not titles or len(set(titles)) < len(titles):
        raise UserError(
            "models must hold at least one model, and none twice. A dict gives each its own title."
        )
    return dict(zip(titles, entries, strict=True))


def _entry(item: Any) -> tuple[str | Model, Mapping[str, Any]]:
    model, grid = item if isinstance(item, list | tuple) and len(item) == 2 else (item, {})
    if hasattr(model, "fit") and not isinstance(model, type):
        model = Model(title=type(model).__name__, estimator=model)
    if not (isinstance(model, str | Model) and isinstance(grid, Mapping)):
        raise UserError(
            f"models holds {item!r}. Each model must be a name, a Model, an estimator such as SVC(), or a pair "
            "such as (SVC(), {'C': [1, 10]})."
        )
    return model, grid


def _with_models(config: Config, entries: Entries, titles: dict[str, str], is_focus_given: bool) -> Config:
    """Returns the settings with these models in place of the composed ones, which have their files' names."""
    models = {}
    for title, (given, grid) in entries.items():
        model = config.model[given] if isinstance(given, str) else given
        base = model.base if model.base in entries else titles.get(model.base or "", model.base)
        shown = model.title if title == given else title
        models[title] = replace(model, title=shown, base=base, grid={**model.grid, **grid})
    config = replace(config, model=models, focus=titles.get(config.focus or ""))
    if not (is_focus_given and config.focus):
        own = [title for title, (model, _) in entries.items() if isinstance(model, Model)]
        config.focus = default_focus(config, own) or config.focus
    return checked(config)


def _flattened(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Turns `cv={"repeats": 1}` into `{"cv.repeats": 1}`, and refuses an unknown key."""
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        key = f"{prefix}{name}"
        is_value = type_of(key) is Any or not isinstance(value, Mapping)
        flat |= {key: value} if is_value else _flattened(value, f"{key}.")
    return flat


def _assign(config: Config, key: str, value: Any) -> None:
    *parents, last = key.split(".")
    holder = vars(config)
    for depth, name in enumerate(parents):
        check_known(f"{'.'.join(parents[:depth])} of this run", [name], holder)
        if holder[name] is None:
            raise UserError(f"the {name} keys belong to experiment={name}. Leave them out.")
        holder = holder[name] if isinstance(holder[name], dict) else vars(holder[name])
    holder[last] = value
