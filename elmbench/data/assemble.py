"""From a table to a dataset: the part that each column plays, as label, feature, groups, order or none."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from elmbench.core.arrays import Labels
from elmbench.data import identifiers
from elmbench.data.cells import categorise
from elmbench.data.columns import (
    MOST_LEVELS,
    Column,
    holds_padded_codes,
    parse_categories,
    parse_column,
    parse_numbers,
    parse_words,
    read_features,
    read_texts,
    settle_dates,
)
from elmbench.data.dataset import Dataset
from elmbench.data.encoder import MOST_CATEGORIES, is_rounding_noise
from elmbench.data.identifiers import NO_GROUPS, Role, is_named_as_id
from elmbench.data.label import find_label, is_known_table, read_label, read_test_labels
from elmbench.data.leaks import LeakCheck
from elmbench.data.schema import InputSchema, Reading, class_values, given_options
from elmbench.data.table import Table, as_text
from elmbench.data.words import are_texts
from elmbench.settings.config import DatasetConfig
from elmbench.wording import counted, listed

_IDS = (Role.PERSON, Role.ID, Role.INDEX)


def assemble(table: Table, name: str, spec: DatasetConfig, test: Table | None = None) -> Dataset:
    """The training rows decide what each column is. The rows of `test` are read likewise, and follow them."""
    if spec.colour is not None:
        raise table.error("colour= is for a folder of images, and this is a table", "Leave it out")
    test = _only_test_part(table, test)
    roles = ColumnRoles(replace(table, test=test), _with_own_names(table, spec))
    features = np.ascontiguousarray(np.array([column.values for column in roles.features]).T)
    label, labels, order = roles.label.reading, roles.label.values, roles.order
    readings, tables, notes = [column.reading for column in roles.features], [roles.table], roles.notes()
    if test:
        test_labels, label = read_test_labels(test, label)
        test, test_labels = _labelled(replace(test, notes=[]), test_labels)
        features = np.vstack([features, read_features(test, readings)])
        labels = np.append(labels, test_labels)
        if order:
            order.values = np.append(order.values, _read_order(test, order.name, order.reading).values)
        tables, notes = [roles.table, test], [*notes, *dict.fromkeys(test.notes)]

    classes, file = tuple(label.categories), replace(table.schema, target=label.name)
    schema = InputSchema(file, readings, label, class_values(classes), roles.identifiers, given_options(spec))
    return Dataset(
        name=name,
        features=features,
        labels=labels.astype(np.intp) if classes else labels,
        classes=classes,
        groups=roles.group_numbers(tables),
        categorical=schema.categorical,
        texts=read_texts(tables, readings),
        images=(table.images or spec.images) and not schema.categorical,
        target=label.name,
        notes=tuple(notes),
        test_rows=np.arange(len(roles.table.frame), len(labels)) if test else None,
        order=order.values if order else None,
        dropped=tuple(roles.dropped),
        group_column=", ".join(roles.groups),
        order_column=roles.spec.order or "",
        schema=schema,
    )


def _only_test_part(table: Table, test: Table | None) -> Table | None:
    """Returns the test rows, which come from `test=` or from the training file itself, but not from both."""
    if test and (table.test or test.test):
        raise (table if table.test else test).error("it holds test rows of its own", "Pass it without test=")
    return test or table.test


class ColumnRoles:
    """Gives each column of the training table its part, with a remark on each that isn't taken as it stands."""

    def __init__(self, table: Table, spec: DatasetConfig) -> None:
        self.spec, self.is_known = spec, is_known_table(table, spec)
        self.given = {name for name in table.names if name in (spec.groups, spec.order)}
        self.kept = set(spec.keep)
        self.ignored = {*spec.ignore, *table.unwanted} - self.kept - self.given
        if self.is_known:
            self.kept |= (
                {name for name in table.names if not is_named_as_id(name)} - self.given - self.ignored
            )
        label = self._read_label(table)
        self.table, labels = _labelled(table, label.values)
        self.label, self.n_unlabelled = replace(label, values=labels), len(label.values) - len(labels)
        # Each remark is a sentence with {} for the names of the columns that it concerns.
        self.remarks = defaultdict(list, {label.remark: [label.name]})
        self.problems: list[str] = []
        self.dropped: list[str] = []
        self.order = _read_order(self.table, spec.order) if spec.order else None

        columns = [self._parse(name) for name in table.names if name != label.name]
        self.roles = {column.name: self._role(column) for column in columns}
        self.groups = self._choose_groups(columns)
        self.used = list(filter(self._is_feature, columns))
        self._stop_at_problems()
        features = [feature for column in self.used for feature in self._features_of(column)]
        self.features = sorted(features, key=lambda feature: feature.is_text)
        self._check_that_a_feature_varies()

    @property
    def identifiers(self) -> list[str]:
        """The columns that tell the rows apart."""
        return [name for name, role in self.roles.items() if name in self.given or role in _IDS]

    def group_numbers(self, tables: list[Table]) -> Labels | None:
        """Returns the group of each row of these tables, if there are groups."""
        codes = [_group_codes(tables, name, by_stem=not self.spec.groups) for name in self.groups]
        return identifiers.numbered(*codes) if codes else None

    def notes(self) -> list[str]:
        remarks = [remark.replace("{}", listed(names), 1) for remark, names in self.remarks.items() if remark]
        return self.table.notes + remarks + ([] if self.is_known else self._note_on_far_values())

    def _note_on_far_values(self) -> list[str]:
        """Names the values that may be a code for a gap, such as -200, or a slip of the keyboard."""
        found = []
        for column in (self.label, *self.used):
            for value in column.far_values():
                cells = self.table.frame[column.name][column.values == value]
                found.append((len(cells), as_text(cells)[0].strip(), column.name))
        if not found:
            return []
        found.sort(key=lambda far: -far[0])
        places = listed([f"{cell} in {name} ({counted(count, 'cell')})" for count, cell, name in found], 12)
        setting = self.table.setting("missing", [*map(str, self.spec.missing or ()), found[0][1]])
        return [
            f"far from all other values: {places}. Empty a code or a slip with a setting such as {setting}"
        ]

    def _read_label(self, table: Table) -> Column:
        target = find_label(table, self.spec, {*self.spec.ignore, *table.unwanted, *self.given})
        if target in self.given:
            setting = "groups" if target == self.spec.groups else "order"
            raise table.error(f"{target!r} can't be both target and {setting}", "Change one")
        return read_label(table, target, self.spec)

    def _stop_at_problems(self) -> None:
        """Stops with one message on every feature that can't be read, or that may give the label away."""
        problems = self.problems + [column.problem for column in self.used if column.problem]
        suspects = [column for column in self.used if column.name not in self.kept and not column.problem]
        is_shuffled = not (self.table.test or self.spec.order)
        check = LeakCheck(self.label, self.used, self.group_numbers([self.table]), is_shuffled)
        if problems := problems + check.problems(self.table, self.spec, suspects):
            raise self.table.error(*dict.fromkeys(problems))

    def _check_that_a_feature_varies(self) -> None:
        if not any(len(column.sizes) > 1 or np.isnan(column.values).any() for column in self.features):
            cause = "all its rows are identical" if self.features else "no column is left to learn from"
            raise self.table.error("; ".join([cause, *self.notes()]), "It needs a feature that varies")

    def _parse(self, name: str) -> Column:
        if name in self.spec.categorical:
            return parse_categories(self.table, name)
        table = replace(self.table, nominal=set()) if self.spec.codes_as_numbers else self.table
        column = parse_column(table, name, name in self.kept)
        if self._holds_text(column):
            return parse_words(self.table, name)
        return parse_categories(self.table, name) if self._holds_codes(column) else _without_noise(column)

    def _holds_text(self, column: Column) -> bool:
        """Tells whether what was read as categories is text. A column of IDs or of a named set never is."""
        name = column.name
        if self.is_known or name in self.given or is_named_as_id(name) or column.problem:
            return False
        if not holds_text(column, name in self.table.nominal, name in self.kept):
            return False
        return column.is_free_text or identifiers.role_of(column) != Role.ID

    def _holds_codes(self, column: Column) -> bool:
        """Tells whether what was read as numbers or dates is codes. Codes that are kept must repeat to be of use."""
        if column.name not in self.kept:
            return identifiers.is_misread_id(column) or holds_padded_codes(self.table, column)
        return not (self.is_known or column.hardly_repeats) and holds_padded_codes(self.table, column)

    def _role(self, column: Column) -> Role:
        """The settings overrule a guess, except that only `keep` turns a person into a feature."""
        if column.name in self.kept or column.problem:
            return Role.FEATURE
        opens_rows = not self.table.has_header and column.name == self.table.frame.columns[0]
        role = identifiers.role_of(column, opens_rows, self.n_unlabelled)
        return Role.FEATURE if column.name in self.spec.categorical and role != Role.PERSON else role

    def _choose_groups(self, columns: list[Column]) -> list[str]:
        """Returns the columns that make the groups."""
        given, repeating = self.spec.groups, self._repeating_ids(columns)
        chosen = [given] if given and given in self.table.frame else identifiers.choose_groups(repeating)
        # An ID that crosses the groups is a category, if its values are common enough to be learned.
        common = {column.name for column in columns if 5 * len(column.sizes) <= len(column.present)}
        self.roles |= dict.fromkeys((repeating.keys() - chosen) & common, Role.CATEGORY)
        remark = "rows with the same {} stay in one fold"
        if self.spec.order:
            remark = "the split is by time, so rows with the same {} may be on both sides"
        elif not given:
            remark += ", so the score is for new ones (keep= learns from them, groups=none parts them)"
        if chosen:
            self.remarks[remark] = chosen
        return chosen

    def _repeating_ids(self, columns: list[Column]) -> dict[str, np.ndarray]:
        """Returns the codes of each ID that could make the groups: people first, then those with the most values."""
        repeating = {}
        for column in sorted(columns, key=lambda own: (self.roles[own.name] != Role.PERSON, -len(own.sizes))):
            name, role = column.name, self.roles[column.name]
            may_group = role == Role.PERSON or (role == Role.ID and name not in self.ignored)
            if not may_group or self.spec.groups not in (None, name):
                continue
            if role == Role.PERSON and len(blank := self.table.frame.index[np.isnan(column.values)]):
                self.problems.append(f"{name!r} names a person, but has blank cells, first in row {blank[0]}")
                self.problems.append("Fill them in, or pass groups=none if no person has two rows")
            codes = _group_codes([self.table], name, by_stem=True)
            if len(np.unique(codes[~np.isnan(codes)])) < len(column.present):
                repeating[name] = codes
        return repeating

    def _is_feature(self, column: Column) -> bool:
        """Tells whether the column is learned from, and remarks on it if it isn't."""
        is_wanted = column.name in self.kept or column.name in self.spec.categorical
        if column.name in self.given - self.kept:
            return False
        if column.name in self.ignored:
            remark = "left out {}"
        elif not len(column.present):
            remark = "dropped {}: no values"
        elif self.roles[column.name] in _IDS:
            remark = "dropped {}: an ID or row number could give the label away (keep= keeps it)"
        elif column.is_free_text and not (column.problem or is_wanted):
            remark = "dropped {}: names or codes, different in most rows (keep= keeps it)"
        else:
            return True
        self.remarks[remark].append(column.name)
        self.dropped.append(column.name)
        return False

    def _features_of(self, column: Column) -> list[Column]:
        """A date gives its time and each of its parts that varies. Any other column gives one feature."""
        name = column.name
        if self.roles[name] == Role.CATEGORY:
            column = parse_categories(self.table, name)
        self.remarks[column.remark].append(name)
        if column.is_category:
            self.remarks["encoded {} as categories"].append(name)
        if column.is_category and len(column.sizes) > MOST_CATEGORIES:
            remark = (
                f"only the adaptive ELM tells apart more than the {MOST_CATEGORIES} commonest values of {{}}"
            )
            self.remarks[remark].append(name)
        if parts := [part for part in column.parts.values() if len(part.sizes) > 1]:
            added = ", ".join(part.reading.part for part in parts)
            self.remarks[f"added the {added} of {{}} as categories"].append(name)
        return [column, *parts]


def holds_text(column: Column, is_declared: bool, is_kept: bool = False) -> bool:
    """Tells whether categories are better read as text: they have several words, and many or rare values.

    Categories that were declared stay so unless most occur once. If such a column is kept, names are text too.
    """
    n_values = len(column.sizes) if column.is_category else 0
    has_many = n_values > MOST_CATEGORIES or (n_values > MOST_LEVELS and 5 * n_values > len(column.present))
    if not (column.is_free_text if is_declared else has_many):
        return False
    is_named_as_names = identifiers.words(column.name).endswith(("name", "names"))
    return are_texts(column.reading.categories, is_named_as_names, is_kept and column.is_free_text)


def _without_noise(column: Column) -> Column:
    """Returns the column as a constant if only rounding makes it vary."""
    values = column.present
    if len(values) and not column.problem and is_rounding_noise(values.min(), values.max()):
        constant = np.where(np.isnan(column.values), np.nan, np.median(values))
        return replace(
            column, values=constant, remark="took {} as constant, since only rounding makes it vary"
        )
    return column


def _with_own_names(table: Table, spec: DatasetConfig) -> DatasetConfig:
    """Returns the settings with each column's name spelled as the table spells it."""
    spec = replace(spec)
    for key in ("ignore", "keep", "categorical"):
        setattr(spec, key, list(map(table.find, getattr(spec, key))))
    for key in ("target", "groups", "order"):
        # A typed `null` arrives as text, since a column may have that name. Otherwise it unsets the setting.
        if (name := getattr(spec, key)) == "null" and name not in table.frame:
            setattr(spec, key, None)
        elif name and key != "target" and name != NO_GROUPS:
            setattr(spec, key, table.find(name))
    if both := set(spec.ignore) & {*spec.keep, *spec.categorical}:
        raise table.error(f"{min(both)!r} is in ignore, and in keep or categorical", "Change one")
    return spec


def _read_order(table: Table, name: str, like: Reading | None = None) -> Column:
    like = like and settle_dates([table], [like], table.notes)[0]
    column = parse_numbers(table, table.own_names([name]).get(name) or table.find(name), like)
    if len(rows := table.frame.index[np.isnan(column.values)]) or column.problem:
        raise table.error(column.problem or f"order={name} needs a number or a date in row {rows[0]}")
    return column


def _labelled(table: Table, labels: np.ndarray) -> tuple[Table, np.ndarray]:
    """Returns the table and its labels without the rows that lack one."""
    if rows := table.frame.index[is_missing := np.isnan(labels)].astype(str).tolist():
        note = f"dropped {counted(len(rows), 'row')} with a missing label: {listed(rows)}"
        table = replace(table, frame=table.frame[~is_missing], notes=[*table.notes, note])
    return table, labels[~is_missing]


def _group_codes(tables: list[Table], name: str, by_stem: bool) -> np.ndarray:
    """Codes one column of the training and the test table together. A table without the column gives gaps."""
    cells: list[str] = []
    for table in tables:
        own = table.own_names([name]).get(name)
        cells += as_text(table.frame[own]) if own else [""] * len(table.frame)
    stems = identifiers.stem_codes(cells) if by_stem else None
    return categorise(cells, name in tables[0].nominal, table.gaps_declared).codes if stems is None else stems
