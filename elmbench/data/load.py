"""Finding each dataset of a run, and saying what was read."""

import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from elmbench.config import Config, DatasetConfig
from elmbench.data.assemble import assemble
from elmbench.data.dataset import Dataset
from elmbench.data.formats import SUFFIXES, read_table
from elmbench.data.table import counted, listed, plain
from elmbench.errors import Unavailable, UserError
from elmbench.files import expanded, shipped

if TYPE_CHECKING:
    from elmbench.data.download import OpenML

_ABOUT_DATA = ("target", "groups", "ignore", "keep", "sheet", "image_size")


def load_datasets(config: Config, required: bool) -> tuple[list[Dataset], dict[str, str]]:
    """The datasets in order, and how to supply each that can't be had. With `required` that is an error."""
    sources = _Sources(config)
    settings = {key: getattr(config, key) for key in _ABOUT_DATA if getattr(config, key)}
    if config.data is not None:
        return sources.own(config.data, DatasetConfig(**settings))
    if settings:
        key = next(iter(settings))
        raise UserError(
            f"{key}= describes data=PATH, which isn't given. For a named set, use dataset.NAME.{key}=."
        )
    datasets, unavailable = [], {}
    for name, spec in config.dataset.items():
        try:
            datasets.append(replace(sources.named(name, spec), title=spec.title or name))
        except Unavailable as error:
            if required:
                raise Unavailable(f"{name}: {error}") from None
            unavailable[name] = str(error)
    return datasets, unavailable


def describe(dataset: Dataset) -> str:
    """What was read: a line of counts, then a line for each thing dropped or encoded."""
    n_rows, n_features = dataset.features.shape
    sizes = np.bincount(dataset.labels)
    facts = [
        counted(n_rows, "row"),
        counted(n_features, "feature") + (" (pixels)" if dataset.images else ""),
        f"{len(sizes):,} classes",
        counted(dataset.n_repeated, "repeated row"),
    ]
    if dataset.groups is not None:
        facts.append(counted(int(dataset.groups.max()) + 1, "group"))
    classes = listed([f"{name} ({size:,})" for name, size in zip(dataset.classes, sizes, strict=True)], 5)
    lines = [
        f"label column {dataset.target}: {classes}" if dataset.target else f"classes: {classes}",
        *dataset.notes,
    ]
    if missing := int(np.isnan(dataset.features).sum()):
        lines.append(f"{counted(missing, 'missing value')}, imputed within each fold")
    return "\n  ".join([f"{dataset.title or dataset.name} ({dataset.origin}): {', '.join(facts)}", *lines])


class _Sources:
    """The places that data comes from: a path, `data_dir`, the snapshots and OpenML."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.data_dir = expanded(config.data_dir)

    @cached_property
    def openml(self) -> "OpenML":
        from elmbench.data.download import OpenML

        return OpenML(self.config)

    def own(self, data: str, spec: DatasetConfig) -> tuple[list[Dataset], dict[str, str]]:
        remote = re.fullmatch(r"(openml|openml-suite):(.*)", data, re.IGNORECASE)
        if not remote:
            path = expanded(data)
            if not data or not path.exists():
                raise UserError(
                    f"data={data}: there is no such file or folder. Paths start from {Path.cwd()}."
                )
            name = plain(path.absolute().name if path.is_dir() else path.stem)
            return [_read(path, name, spec)], {}
        if not remote[2].isdecimal():
            raise UserError(f"data={data}: OpenML's IDs are numbers, as in openml:61 or openml-suite:99.")
        if remote[1].lower() == "openml":
            return [self._download(int(remote[2]), None, spec)], {}
        return self._suite(int(remote[2]), spec)

    def named(self, name: str, spec: DatasetConfig) -> Dataset:
        if spec.openml_id is not None and self.config.force_openml:
            return self._download(spec.openml_id, name, spec)
        if spec.path:
            for path in (expanded(spec.path), self.data_dir / spec.path):
                if path.exists():
                    return _read(path, name, spec)
            remedy = (
                f"There is no {spec.path}, here or in {self.data_dir}. Put it there, or correct its path."
            )
        elif found := self._in_data_dir(name, spec):
            return _read(found, name, spec)
        elif (snapshot := shipped("datasets") / f"{name}.csv").exists():
            return replace(_read(snapshot, name, spec), origin="snapshot")
        else:
            place = self.data_dir / name
            remedy = f"Unpack it into {place}/" if spec.layout else f"Save it as {place}.csv or {place}.mat"
            remedy += ", or pass data_dir=FOLDER."
        remedy += f" Source: {spec.source}." if spec.source else ""
        if spec.openml_id is None:
            raise Unavailable(remedy)
        try:
            return self._download(spec.openml_id, name, spec)
        except Unavailable as error:
            raise Unavailable(f"{error} {remedy}") from None

    def _in_data_dir(self, name: str, spec: DatasetConfig) -> Path | None:
        """NAME.csv, NAME.mat or another table, then NAME/ or the official archive's folder."""
        entries = {path.name.lower(): path for path in sorted(self.data_dir.glob("*"))}
        wanted = [*(name + suffix for suffix in SUFFIXES), name, *spec.options.get("folders", [])]
        return next((entries[entry.lower()] for entry in wanted if entry.lower() in entries), None)

    def _download(self, number: int, name: str | None, spec: DatasetConfig) -> Dataset:
        from elmbench.data.weka import read_arff

        record, origin = self.openml.dataset(number), f"OpenML {number}"
        table = read_arff(record["arff"], origin)
        table.target = record["target"]
        if remark := spec.options.get("openml_note"):
            table.notes.append(remark)
        ignore = [column for column in record["ignore"] if column in table.names and column not in spec.keep]
        name = name or re.sub(r"[^\w.-]", "_", record["name"])
        dataset = assemble(table, name, replace(spec, ignore=[*spec.ignore, *ignore]))
        return replace(dataset, title=name, origin=origin)

    def _suite(self, number: int, spec: DatasetConfig) -> tuple[list[Dataset], dict[str, str]]:
        """One member that can't be had or classified doesn't stop the others."""
        datasets: dict[str, Dataset] = {}
        unavailable = {}
        for member in dict.fromkeys(self.openml.suite(number)):
            try:
                dataset = self._download(member, None, spec)
            except UserError as error:
                unavailable[f"openml_{member}"] = str(error)
                continue
            name = f"{dataset.name}_{member}" if dataset.name in datasets else dataset.name
            datasets[name] = replace(dataset, name=name, title=name)
        if not datasets:
            raise Unavailable(
                f"OpenML suite {number} gave no dataset. {next(iter(unavailable.values()), 'It is empty.')}"
            )
        return list(datasets.values()), unavailable


def _read(path: Path, name: str, spec: DatasetConfig) -> Dataset:
    try:
        if path.is_dir():
            from elmbench.data.folders import read_folder

            dataset = read_folder(path, name, spec)
        else:
            dataset = assemble(read_table(path, spec), name, spec)
    except OSError as error:
        raise UserError(
            f"{error.filename or path} can't be read ({error.strerror}). Check its permissions."
        ) from error
    return replace(dataset, title=name, origin=path.absolute().name)
