"""Finding each dataset of a run, and saying what was read."""

import glob
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from elmbench.data.assemble import assemble
from elmbench.data.dataset import Dataset
from elmbench.data.formats import OPTIONS_OF, READER_OPTIONS, read_table
from elmbench.data.paths import COMPRESSED, SUFFIXES, Source, find_sources
from elmbench.data.schema import given_options
from elmbench.data.suites import suite_members
from elmbench.data.table import Table
from elmbench.errors import Unavailable, UserError, unknown
from elmbench.files import expanded, shipped
from elmbench.settings.config import DATASET_OPTIONS, Config, DatasetConfig

if TYPE_CHECKING:
    from elmbench.data.openml import OpenML


def load_datasets(config: Config, required: bool) -> tuple[list[Dataset], dict[str, str]]:
    """Returns the datasets in order, and how to supply each that can't be had. With `required` that is an error."""
    unavailable: dict[str, str] = {}
    return list(iterate_datasets(config, required, unavailable)), unavailable


def iterate_datasets(config: Config, required: bool, unavailable: dict[str, str]) -> Iterator[Dataset]:
    """Reads each dataset when it is asked for. Those that can't be had are entered in `unavailable`."""
    try:
        yield from _datasets(config, required, unavailable)
    except OSError as error:
        place = error.filename or "The data"
        raise UserError(f"{place} can't be read ({error.strerror}). Check its permissions.") from error


def _datasets(config: Config, required: bool, unavailable: dict[str, str]) -> Iterator[Dataset]:
    sources = _Sources(config, unavailable)
    options = given_options(config)
    if config.data is not None:
        if config.force_openml:
            raise UserError("force_openml applies to named sets, and data= replaces those. Leave it out.")
        yield from sources.requested(list(dict.fromkeys(config.sources)), options)
        return
    if options:
        key = next(iter(options))
        raise UserError(
            f"{key}= describes data=PATH, which isn't given. For a named set, use dataset.NAME.{key}=."
        )
    for name, spec in config.dataset.items():
        try:
            dataset = sources.named(name, spec, required)
            sources.check_options_were_used(spec)
            yield replace(dataset, title=spec.title or name)
        except Unavailable as error:
            if required:
                raise Unavailable(f"{name}: {error}") from None
            unavailable[name] = str(error)


class _Sources:
    """The places that data comes from: a path, the suites, `data_dir`, the snapshots and OpenML."""

    def __init__(self, config: Config, unavailable: dict[str, str]) -> None:
        self.config = config
        self.data_dir = expanded(config.data_dir)
        self.unavailable = unavailable
        self.options_used: set[str] = set()  # those of the readers' options that a file had a use for

    @cached_property
    def openml(self) -> "OpenML":
        from elmbench.data.openml import OpenML

        return OpenML(self.config)

    def requested(self, entries: Sequence[str], options: dict[str, Any]) -> Iterator[Dataset]:
        """Yields the datasets of `data=`. Every entry is looked for before the first is read."""
        if not entries:
            raise UserError("data=[] names no data. List files, folders or suites, as in data=[a.csv,b.csv].")
        spec = DatasetConfig(**options)
        readers: dict[object, Callable[[], Dataset | None]] = {}  # an entry that is named twice runs once
        reserved: set[str] = set()  # the sets of a suite keep their names
        for entry in entries:
            scheme, _, rest = entry.partition(":")
            if scheme.lower() == "suite":
                members = suite_members(rest)
                readers |= {(rest.lower().startswith("uci"), name): members[name] for name in members}
                reserved |= {name.lower() for name in members}
            elif scheme.lower() in ("openml", "openml-suite"):
                readers |= self._on_openml(entry, spec)
            else:
                readers |= {
                    found.path.resolve(): partial(self._read_own, found, spec)
                    for found in find_sources(entry)
                }
        if options and all(entry.lower().startswith("suite:") for entry in entries):
            raise UserError(
                f"{next(iter(options))}= can't change a suite, whose sets are fixed. Leave it out."
            )
        if spec.test and len(readers) > 1:
            raise UserError(f"test= holds the test rows of one dataset, but data= names {len(readers)}.")

        taken: set[str] = set()
        for read in readers.values():
            if dataset := read():
                name = _free_name(dataset, taken | reserved if dataset.is_own else taken)
                taken.add(name.lower())
                yield replace(dataset, name=name, title=name)
        if not taken:
            reason = next(iter(self.unavailable.values()), "It is empty.")
            raise Unavailable(f"data={entries[0]} gave no dataset. {reason}")
        self.check_options_were_used(spec)

    def named(self, name: str, spec: DatasetConfig, required: bool) -> Dataset:
        if others := [key for key in spec.options if key not in DATASET_OPTIONS]:
            raise unknown(f"key in dataset.{name}.options", others[0], DATASET_OPTIONS)
        if spec.openml_id is not None and self.config.force_openml:
            return self._download(spec.openml_id, name, spec)
        snapshot = next(shipped("datasets").glob(f"{glob.escape(name)}.csv*"), None)
        if spec.path:
            for path in (expanded(spec.path), self.data_dir / spec.path):
                if path.exists():
                    return replace(self._read(Source(name, path), spec), is_own=True)
            remedy = (
                f"There is no {spec.path}, here or in {self.data_dir}. Put it there, or correct its path."
            )
        elif found := self._in_data_dir(name, spec):
            try:
                return self._read(Source(name, found), spec)
            except UserError as error:
                if required or not snapshot:
                    raise
                # Some other file of the user's has this name. It must not stop an experiment.
                dataset = self._read(Source(name, snapshot), spec)
                return replace(dataset, origin="snapshot", notes=(*dataset.notes, f"passed over {error}"))
        elif snapshot:
            return replace(self._read(Source(name, snapshot), spec), origin="snapshot")
        else:
            place = self.data_dir / name
            remedy = f"Unpack it into {place}/" if spec.layout else f"Save it as {place}.csv or {place}.mat"
            remedy += ", or pass data_dir=FOLDER."
        remedy += f" Source: {spec.source}." if spec.source else ""
        if spec.openml_id is None:
            raise Unavailable(remedy)
        try:
            return self._download(spec.openml_id, name, spec)
        except UserError as error:
            raise Unavailable(f"{error} {remedy}") from None

    def check_options_were_used(self, spec: DatasetConfig) -> None:
        for key in (*READER_OPTIONS, "missing"):
            if getattr(spec, key) is not None and key not in self.options_used:
                raise UserError(f"{key}= has no meaning for the format of this data. Leave it out.")
        self.options_used = set()

    def _read_own(self, source: Source, spec: DatasetConfig) -> Dataset:
        return replace(self._read(source, spec), is_own=True)

    def _read(self, source: Source, spec: DatasetConfig) -> Dataset:
        if source.path.is_dir():
            from elmbench.data.images.folders import read_folder

            dataset = read_folder(source.path, source.name, spec)
        else:
            dataset = self._assemble(read_table(source.path, spec), source, spec)
        return replace(dataset, title=source.name, origin=source.path.absolute().name)

    def _assemble(self, table: Table, source: Source, spec: DatasetConfig) -> Dataset:
        """Returns the table's dataset, with the rows of `test=`, or of the test file beside it, as a given split."""
        self.options_used |= {"missing", *OPTIONS_OF[table.format]}
        path = source.test
        if spec.test:
            places = (expanded(spec.test), self.data_dir / spec.test)
            if not (path := next((place for place in places if place.is_file()), None)):
                raise UserError(f"test={spec.test}: there is no such file. Paths start from {Path.cwd()}.")
            if path.samefile(source.path):
                raise UserError(f"test={spec.test} is the training file. Pass a file of other rows.")
        if not path:
            return assemble(table, source.name, spec)
        test = read_table(path, spec, table.schema)
        self.options_used |= OPTIONS_OF[test.format]
        if not spec.test and len(test.names) == len(table.names) - 1:  # as competitions hand them out
            table.notes.append(f"left out {test.place}, which lacks a column: `elmbench predict` takes it")
            return assemble(table, source.name, spec)
        return assemble(table, source.name, spec, test)

    def _in_data_dir(self, name: str, spec: DatasetConfig) -> Path | None:
        """Looks for NAME.csv, NAME.mat or another table, then NAME/ or the official archive's folder."""
        entries = {path.name.lower(): path for path in sorted(self.data_dir.glob("*"))}
        files = [name + suffix + packed for packed in ("", *COMPRESSED) for suffix in SUFFIXES]
        wanted = [*files, name, *spec.options.get("folders", [])]
        return next((entries[entry.lower()] for entry in wanted if entry.lower() in entries), None)

    def _download(self, number: int, name: str | None, spec: DatasetConfig) -> Dataset:
        own_name, table = self.openml.table(number, spec)
        if remark := spec.options.get("openml_note"):
            table.notes.append(remark)
        name = name or re.sub(r"[^\w.-]", "_", own_name)
        dataset = self._assemble(table, Source(name, Path()), spec)
        return replace(dataset, title=name, origin=table.place)

    def _on_openml(self, entry: str, spec: DatasetConfig) -> dict[object, Callable[[], Dataset | None]]:
        scheme, _, number = entry.partition(":")
        if not number.isdecimal():
            raise UserError(f"data={entry}: OpenML's IDs are numbers, as in openml:61 or openml-suite:99.")
        in_suite = scheme.lower() == "openml-suite"

        def read(member: int) -> Dataset | None:
            try:
                return replace(self._download(member, None, spec), is_own=True)
            except UserError as error:
                if not in_suite:
                    raise
                self.unavailable[f"openml_{member}"] = str(error)  # it doesn't stop the other members
                return None

        members = self.openml.suite(int(number)) if in_suite else [int(number)]
        return {member: partial(read, member) for member in members}


def _free_name(dataset: Dataset, taken: set[str]) -> str:
    """Returns the dataset's name, with OpenML's ID or a count after it if another dataset of the run has it."""
    endings = [f"_{dataset.origin.split()[1]}"] if re.fullmatch(r"OpenML \d+", dataset.origin) else []
    names = (dataset.name + ending for ending in chain([""], endings, (f"_{n}" for n in count(2))))
    return next(name for name in names if name.lower() not in taken)
