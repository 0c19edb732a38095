"""Finding each dataset of a run: at a path, in a suite, in `data_dir`, among the snapshots or on OpenML."""

import glob
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, count, islice
from pathlib import Path

from elmbench.data.assemble import assemble
from elmbench.data.dataset import Dataset
from elmbench.data.formats import FORMATS_OF, is_one_table, read_table
from elmbench.data.openml import OpenML
from elmbench.data.paths import COMPRESSED, SUFFIXES, Source, find_sources
from elmbench.data.schema import given_options
from elmbench.data.suites import suite_members, whole_suite
from elmbench.data.table import Table
from elmbench.errors import Unavailable, UserError, check_known
from elmbench.files import expanded, shipped
from elmbench.settings.config import DATASET_OPTIONS, Config, DatasetConfig

# A dataset is known by its path, by OpenML's ID, or by its suite and its name there.
Readers = dict[Path | int | tuple[str, str], Callable[[], Dataset | None]]


def only_dataset(config: Config, verbose: bool = True) -> Dataset:
    """Returns the dataset that the settings name, which must be one."""
    first, *others = islice(iterate_datasets(config, True, {}, verbose), 2)
    if others:
        raise UserError(f"{config.data} names several datasets. Name one, as in suite:uci/glass.")
    return first


def iterate_datasets(
    config: Config, required: bool, unavailable: dict[str, str], verbose: bool = True
) -> Iterator[Dataset]:
    """Reads each dataset when it is asked for. Those that can't be had are entered in `unavailable`.

    `verbose` shows the progress of a backbone.
    """
    if config.data is not None and config.force_openml:
        raise UserError("force_openml applies to named sets, and data= replaces those. Leave it out.")
    if config.data is None and (key := next(iter(given_options(config)), None)):
        raise UserError(f"{key}= describes data=, which isn't given. A named set takes dataset.NAME.{key}=.")
    if config.backbone and config.image_size:
        raise UserError("a backbone brings the images to its own size. Leave out image_size=.")
    sources = _Sources(config, unavailable, verbose)
    for dataset in sources.named(required) if config.data is None else sources.requested():
        if config.backbone and not dataset.input_schema.backbone:
            raise UserError(
                f"backbone= is for folders of images, and {dataset.name} is a table. Leave one out."
            )
        yield dataset


class _Sources:
    """The places that one run's data comes from."""

    def __init__(self, config: Config, unavailable: dict[str, str], verbose: bool) -> None:
        self.config, self.unavailable, self.verbose = config, unavailable, verbose
        self.data_dir, self.openml = expanded(config.data_dir), OpenML(config)
        self.formats: set[str] = set()  # of the files that were read under the same settings

    def requested(self) -> Iterator[Dataset]:
        """Yields the datasets of `data=`. Every entry is looked for before the first is read."""
        entries, options = self.config.sources, given_options(self.config)
        if options and all(entry.lower().startswith("suite:") for entry in entries):
            raise UserError(f"{min(options)}= can't change a suite, whose sets are fixed. Leave it out.")
        spec = DatasetConfig(**options)
        readers: Readers = {}  # an entry that is named twice runs once
        for entry in entries:
            readers |= self._readers(entry, spec)
        # A suite's sets keep their names.
        reserved = {key[1].lower() for key in readers if isinstance(key, tuple)}
        if spec.test and len(readers) > 1:
            raise UserError(f"test= holds the test rows of one dataset, but data= names {len(readers)}.")

        taken: set[str] = set()
        for dataset in filter(None, (read() for read in readers.values())):
            name = _free_name(dataset, taken | reserved if dataset.is_own else taken)
            taken.add(name.lower())
            yield replace(dataset, name=name, title=name)
        if not taken:
            reason = next(iter(self.unavailable.values()), "It is empty.")
            raise Unavailable(f"data={entries[0]} gave no dataset. {reason}")
        self._check_options_were_used(spec)

    def _readers(self, entry: str, spec: DatasetConfig) -> Readers:
        """Returns a function that reads each dataset of one entry of `data=`."""
        scheme, _, rest = entry.lower().partition(":")
        if scheme == "suite":
            members = suite_members(entry.partition(":")[2])
            return {(whole_suite(rest), name): read for name, read in members.items()}
        if scheme not in ("openml", "openml-suite"):
            return {
                source.path.resolve(): partial(self._read, source, spec) for source in find_sources(entry)
            }
        if not rest.isdecimal():
            raise UserError(f"data={entry}: OpenML's IDs are numbers, as in openml:61.")
        if scheme == "openml":
            return {int(rest): partial(self._download, int(rest), spec)}
        return {
            number: partial(self._download_member, number, spec) for number in self.openml.suite(int(rest))
        }

    def named(self, required: bool) -> Iterator[Dataset]:
        for name, spec in self.config.dataset.items():
            check_known(f"key in dataset.{name}.options", spec.options, DATASET_OPTIONS)
            try:
                dataset = self._find(name, spec)
                self._check_options_were_used(spec)
                yield replace(dataset, name=name, title=spec.title or name, is_own=bool(spec.path))
            except Unavailable as error:
                if required:
                    raise Unavailable(f"{name}: {error}") from None
                self.unavailable[name] = str(error)

    def _find(self, name: str, spec: DatasetConfig) -> Dataset:
        if spec.openml_id is not None and self.config.force_openml:
            return self._download(spec.openml_id, spec)
        if found := self._here_or_in_data_dir(spec.path) if spec.path else self._in_data_dir(name, spec):
            return self._read(Source(name, found), spec)
        if not spec.path and (snapshot := next(shipped("datasets").glob(f"{glob.escape(name)}.csv*"), None)):
            return replace(self._read(Source(name, snapshot), spec), origin="snapshot")
        place = self.data_dir / name
        remedy = f"Unpack it into {place}/" if spec.layout else f"Save it as {place}.csv or {place}.mat"
        remedy = f"There is no {spec.path}. Put it here or in {self.data_dir}" if spec.path else remedy
        remedy += ", or pass data_dir=FOLDER." + (f" Source: {spec.source}." if spec.source else "")
        if spec.openml_id is None:
            raise Unavailable(remedy)
        try:
            return self._download(spec.openml_id, spec)
        except UserError as error:
            raise Unavailable(f"{error} {remedy}") from None

    def _check_options_were_used(self, spec: DatasetConfig) -> None:
        for key in given_options(spec).keys() & {*FORMATS_OF, "missing"}:
            if self.formats.isdisjoint(FORMATS_OF.get(key, self.formats)):
                raise UserError(f"{key}= has no meaning for the format of this data. Leave it out.")
        self.formats = set()

    def _read(self, source: Source, spec: DatasetConfig) -> Dataset:
        if source.path.is_dir() and not is_one_table(source.path):
            from elmbench.data.images.backbone import named_backbone
            from elmbench.data.images.folders import read_folder

            name = self.config.backbone
            backbone = named_backbone(name, self.config, self.verbose) if name else None
            dataset = read_folder(source.path, source.name, spec, backbone)
        else:
            dataset = self._assemble(read_table(source.path, spec), source, spec)
        return replace(dataset, origin=source.path.absolute().name, is_own=True)

    def _assemble(self, table: Table, source: Source, spec: DatasetConfig) -> Dataset:
        """Returns the table's dataset, with the rows of `test=`, or of the test file beside it, as a split."""
        path = self._here_or_in_data_dir(spec.test) if spec.test else source.test
        if spec.test and not (path and is_one_table(path)):
            raise UserError(f"test={spec.test}: there is no such file. Paths start from {Path.cwd()}.")
        if path and path.samefile(source.path):
            raise UserError(f"test={spec.test} is the training file. Pass a file of other rows.")
        test = read_table(path, spec, table.schema) if path else None
        self.formats |= {table.format, (test or table).format}
        # Competitions hand out a test file without the label.
        if test and not spec.test and len(test.names) == len(table.names) - 1:
            table.notes.append(f"left out {test.place}, which lacks a column: `elmbench predict` takes it")
            test = None
        return assemble(table, source.name, spec, test)

    def _here_or_in_data_dir(self, path: str) -> Path | None:
        return next((place for place in (expanded(path), self.data_dir / path) if place.exists()), None)

    def _in_data_dir(self, name: str, spec: DatasetConfig) -> Path | None:
        """Looks for NAME.csv, NAME.mat or another table, then NAME/ or the official archive's folder."""
        entries = {path.name.lower(): path for path in sorted(self.data_dir.glob("*"))}
        files = [name + suffix + packed for packed in ("", *COMPRESSED) for suffix in SUFFIXES]
        wanted = [*files, name, *spec.options.get("folders", [])]
        return next((entries[entry.lower()] for entry in wanted if entry.lower() in entries), None)

    def _download(self, number: int, spec: DatasetConfig) -> Dataset:
        name, table = self.openml.table(number, spec)
        table.notes += [spec.options["openml_note"]] if "openml_note" in spec.options else []
        dataset = self._assemble(table, Source(re.sub(r"[^\w.-]", "_", name), Path()), spec)
        return replace(dataset, origin=table.place, is_own=True)

    def _download_member(self, number: int, spec: DatasetConfig) -> Dataset | None:
        """A member of a suite that can't be had doesn't stop the others."""
        try:
            return self._download(number, spec)
        except UserError as error:
            self.unavailable[f"openml_{number}"] = str(error)
            return None


def _free_name(dataset: Dataset, taken: set[str]) -> str:
    """Returns the dataset's name, with OpenML's ID or a count after it if another dataset of the run has it."""
    endings = [f"_{dataset.origin.split()[1]}"] if re.fullmatch(r"OpenML \d+", dataset.origin) else []
    names = (dataset.name + ending for ending in chain([""], endings, (f"_{n}" for n in count(2))))
    return next(name for name in names if name.lower() not in taken)
