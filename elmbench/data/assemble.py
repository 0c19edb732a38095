"""From a table to a dataset: the part that each column plays, as label, feature, groups, order or none."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from elmbench.data import identifiers
from elmbench.data.cells import categorise
from elmbench.data.columns import Column, parse_categories, parse_column, parse_numbers, read_features
from elmbench.data.dataset import Dataset
from elmbench.data.identifiers import NO_GROUPS, Role, is_named_as_id
from elmbench.data.label import find_label, is_known_table, leak_problems, read_label, read_test_labels
from elmbench.data.schema import InputSchema, Reading, class_values, given_options
from elmbench.data.table import Table, as_text, counted, listed
from elmbench.settings.config import DatasetConfig

MAX_CATEGORIES = 100  # of a feature; the rarer ones share the last code
_IDS = (Role.PERSON, Role.ID, Role.INDEX)


def assemble(table: Table, name: str, spec: DatasetConfig, test: Table | None = None) -> Dataset:
    """The training rows decide what each column is. The rows of `test` are read likewise, and follow them."""
    if test and (table.test or test.test):
        raise (table if table.test else test).error("it holds test rows of its own", "Pass it without test=")
    if spec.colour is not None:
        raise table.error("colour= is for a folder of images, and this is a table", "Leave it out")
    test = test or table.test
    roles = ColumnRoles(replace(table, test=test), _with_own_names(table, spec))
    features = np.ascontiguousarray(np.array([column.values for column in roles.features]).T)
    label, labels, order = roles.label.reading, roles.label.values, roles.order
    readings, tables, notes = [column.reading for column in roles.features], [roles.table], roles.notes()
    if test:
        test_labels, label = read_test_labels(test, label)
        test, test_labels = _labelled(replace(test, notes=[]), test_labels)
        features = np.vstack([features, read_features(test, readings)])
        labels = np.append(labels, test_labels)
        tables, notes = [roles.table, test], [*notes, *test.notes]
        if order:
            order.values = np.append(order.values, _read_order(test, order.name, order.reading).values)

    classes, file = tuple(label.categories), replace(table.schema, target=label.name)
    groups = [_group_codes(tables, column, by_stem=not roles.spec.groups) for column in roles.groups]
    schema = InputSchema(file, readings, label, class_values(classes), roles.identifiers, given_options(spec))
    return Dataset(
        name=name,
        features=features,
        labels=labels.astype(np.intp) if classes else labels,
        classes=classes,
        groups=identifiers.numbered(*groups) if groups else None,
        categorical=schema.categorical,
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


class ColumnRoles:
    """Gives each column of the training table its part, with a remark on each that isn't taken as it stands."""

    def __init__(self, table: Table, spec: DatasetConfig) -> None:
        given = {name for name in table.names if name in (spec.groups, spec.order)}
        if (target := find_label(table, spec, {*spec.ignore, *table.unwanted, *given})) in given:
            setting = "groups" if target == spec.groups else "order"
            raise table.error(f"{target!r} can't be both target and {setting}", "Change one")
        self.spec, self.kept = spec, set(spec.keep)
        self.ignored = {*spec.ignore, *table.unwanted} - self.kept - given
        if is_known_table(table, spec):
            self.kept |= {name for name in table.names if not is_named_as_id(name)} - given - self.ignored
        self.wanted = {*self.kept, *spec.categorical}
        label = read_label(table, target, spec)
        self.table, labels = _labelled(table, label.values)
        self.label, self.n_unlabelled = replace(label, values=labels), len(label.values) - len(labels)
        # Each remark is a sentence with {} for the names of the columns that it concerns.
        self.remarks = defaultdict(list, {label.remark: [target]})
        self.problems: list[str] = []
        self.dropped: list[str] = []
        self.order = _read_order(self.table, spec.order) if spec.order else None

        columns = [self._parse(name) for name in table.names if name != target]
        self.roles = {column.name: self._role(column) for column in columns}
        self.groups = self._choose_groups(columns)
        self.identifiers = [name for name, role in self.roles.items() if name in given or role in _IDS]
        used = [own for own in columns if own.name not in given - self.kept and self._is_feature(own)]
        unchecked = [column for column in used if column.name not in self.kept and not column.problem]
        self.problems += [column.problem for column in used if column.problem]
        if problems := self.problems + leak_problems(table, spec, self.label, unchecked):
            raise table.error(*dict.fromkeys(problems))
        self.features = [feature for column in used for feature in self._features_of(column)]
        if not any(len(column.sizes) > 1 or len(column.present) < len(labels) for column in self.features):
            cause = "all its rows are identical" if self.features else "no column is left to learn from"
            raise table.error("; ".join([cause, *self.notes()]), "It needs a feature that varies")

    def notes(self) -> list[str]:
        remarks = [remark.replace("{}", listed(names), 1) for remark, names in self.remarks.items() if remark]
        return self.table.notes + remarks

    def _parse(self, name: str) -> Column:
        if name not in self.spec.categorical:
            table = replace(self.table, nominal=set()) if self.spec.codes_as_numbers else self.table
            column = parse_column(table, name, name in self.kept)
            if name in self.kept or not identifiers.is_misread_id(column):
                return column
        return parse_categories(self.table, name)

    def _role(self, column: Column) -> Role:
        """The settings overrule a guess, except that only `keep` turns a person into a feature."""
        if column.name in self.kept or column.problem:
            return Role.FEATURE
        opens_rows = not self.table.has_header and column.name == self.table.frame.columns[0]
        role = identifiers.role_of(column, opens_rows, self.n_unlabelled)
        return Role.FEATURE if column.name in self.spec.categorical and role != Role.PERSON else role

    def _choose_groups(self, columns: list[Column]) -> list[str]:
        """Returns the columns that make the groups."""
        given, frame, repeating = self.spec.groups, self.table.frame, {}
        for column in sorted(columns, key=lambda own: (self.roles[own.name] != Role.PERSON, -len(own.sizes))):
            name, role = column.name, self.roles[column.name]
            may_group = role == Role.PERSON or (role == Role.ID and name not in self.ignored)
            if not may_group or given not in (None, name):
                continue
            if role == Role.PERSON and len(blank := frame.index[np.isnan(column.values)]):
                self.problems.append(f"{name!r} names a person, but has blank cells, first in row {blank[0]}")
                self.problems.append("Fill them in, or pass groups=none if no person has two rows")
            codes = _group_codes([self.table], name, by_stem=True)
            if len(np.unique(codes[~np.isnan(codes)])) < len(column.present):
                repeating[name] = codes
        chosen = [given] if given and given in frame else identifiers.choose_groups(repeating)
        # An ID that crosses the groups is a category, if its values are common enough to be learned.
        common = {column.name for column in columns if 5 * len(column.sizes) <= len(column.present)}
        self.roles |= dict.fromkeys((repeating.keys() - chosen) & common, Role.CATEGORY)
        remark = "rows with the same {} stay in one fold"
        if self.spec.order:
            remark = "the split is by time, so rows with the same {} may be on both sides"
        elif not given:
            remark += ", so the score is for new ones (keep= learns from them, groups=none parts them)"
        self.remarks |= {remark: chosen} if chosen else {}
        return chosen

    def _is_feature(self, column: Column) -> bool:
        """Tells whether the column is learned from, and remarks on it if it isn't."""
        if column.name in self.ignored:
            remark = "left out {}"
        elif not len(column.present):
            remark = "dropped {}: no values"
        elif self.roles[column.name] in _IDS:
            remark = "dropped {}: an ID or row number could give the label away (keep= keeps it)"
        elif column.is_free_text and not (column.problem or column.name in self.wanted):
            remark = "dropped {}: names or free text, different in most rows (keep= keeps it)"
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
            return [self._pooled(column) if len(column.sizes) > MAX_CATEGORIES else column]
        if parts := [part for part in column.parts.values() if len(part.sizes) > 1]:
            added = ", ".join(part.reading.part for part in parts)
            self.remarks[f"added the {added} of {{}} as categories"].append(name)
        return [column, *parts]

    def _pooled(self, column: Column) -> Column:
        """Gives all but the commonest categories one code. The labels play no part in that."""
        used = np.argsort(-column.sizes, kind="stable")[: MAX_CATEGORIES - 1]
        self.remarks[f"pooled all but the {len(used)} commonest values of {{}}"].append(column.name)
        codes = pd.Index(used * 1.0).get_indexer(column.values) % MAX_CATEGORIES  # the others' -1 is last
        reading = replace(column.reading, categories=[column.reading.categories[code] for code in used])
        return Column(reading, np.where(np.isnan(column.values), np.nan, codes))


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
    stems = identifiers.stem_codes(pd.Series(cells)) if by_stem else None
    return categorise(cells, name in tables[0].nominal, table.gaps_declared).codes if stems is None else stems
