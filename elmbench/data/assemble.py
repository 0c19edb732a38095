"""From a table to a dataset: the label, the groups, the order and the features."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from elmbench.config import DatasetConfig
from elmbench.core.arrays import Indices, Labels, Vector
from elmbench.data.categories import MISSING, as_text, categorise
from elmbench.data.columns import (
    ParsedColumn,
    check_magnitude,
    distinct_names,
    find_columns,
    parse_categories,
    parse_numbers,
    read_as,
    read_features,
)
from elmbench.data.dataset import Dataset
from elmbench.data.groups import NO_GROUPS, choose_groups, numbered
from elmbench.data.identifiers import Role, is_named_as_id, role_of, suspicion
from elmbench.data.label import check_label_is_hidden, find_label, is_known_table, read_label
from elmbench.data.schema import InputSchema, Reading, class_values, given_options
from elmbench.data.table import Table, check_size, counted, listed
from elmbench.errors import UserError

MAX_CATEGORIES = 100  # of a feature; the rarer ones share the last code
_DROPPED = {
    Role.FREE_TEXT: "dropped {}: names or free text, different in most rows (keep=[NAME] keeps it)",
    **dict.fromkeys(
        (Role.PERSON, Role.REPEATING_ID, Role.ROW_ID),
        "dropped {}: an ID or row number could give the label away (keep=[NAME] keeps it)",
    ),
}


def assemble(table: Table, name: str, spec: DatasetConfig, test: Table | None = None) -> Dataset:
    """The training rows decide what each column is. The rows of `test` are read likewise, and follow them."""
    check_size(table.place, len(table.lines) + (len(test.lines) if test else 0), len(table.names))
    if table.test_rows is not None:
        if test:
            raise UserError(f"{table.place} holds test rows of its own. Leave out test=.")
        train_rows = np.setdiff1d(np.arange(len(table.lines)), table.test_rows)
        table, test = _take(table, train_rows), _take(table, table.test_rows)
    columns = _Columns(table, spec)
    label = columns.label
    features = np.ascontiguousarray(np.array([column.values for column in columns.features]).T)
    labels, classes = label.values, tuple(label.reading.categories)
    readings = [column.reading for column in columns.features]
    order = columns.order.values if columns.order else None
    parts, test_rows = [(table, columns.rows)], None
    if test:
        if columns.order:
            raise UserError(f"{table.place} has both a given split and order=. Use one of them.")
        test_labels, classes = read_labels(test, label.reading)
        rows = _labelled_rows(test, test_labels, columns.notes)
        test_rows = len(labels) + np.arange(len(rows))
        features = np.vstack([features, read_features(test, readings)[rows]])
        labels = np.concatenate([labels, test_labels[rows]])
        parts.append((test, rows))

    group_names = [column.reading.name for column in columns.groups]
    categorical = tuple(index for index, column in enumerate(columns.features) if column.is_category)
    label_reading = replace(label.reading, categories=list(classes))
    return Dataset(
        name=name,
        features=features,
        labels=labels.astype(np.intp) if classes else labels,
        classes=classes,
        groups=numbered(*(_joined_codes(parts, name) for name in group_names)) if group_names else None,
        categorical=categorical,
        images=(table.images or spec.images) and not categorical,
        target=label.reading.name,
        notes=columns.all_notes(),
        test_rows=test_rows,
        order=order,
        dropped=tuple(columns.dropped),
        group_column=", ".join(group_names),
        order_column=columns.order.reading.name if columns.order else "",
        schema=InputSchema(
            replace(table.schema, target=label.reading.name),
            readings,
            label_reading,
            class_values(classes),
            columns.identifiers,
            given_options(spec),
        ),
    )


def read_labels(table: Table, reading: Reading) -> tuple[Vector, tuple[str, ...]]:
    """The labels of a test file, and the training classes followed by any that only this file has."""
    index = find_columns(table, [reading.name]).get(reading.name)
    labels = np.array([np.nan]) if index is None else read_as(table, index, reading)
    if index is None or np.isnan(labels).all():
        raise UserError(
            f"{table.place} has no labels in a column {reading.name!r}, so it can't be scored. "
            "Leave out test=, and pass the file to `elmbench predict` after the run."
        )
    check_magnitude(table, index, labels)
    if reading.kind != "category" or not (is_new := labels == len(reading.categories)).any():
        return labels, tuple(reading.categories)
    new = categorise(np.array(as_text(table.as_written(index)), object)[is_new].tolist(), reading.exact, True)
    if not (labels < len(reading.categories)).any():
        raise UserError(
            f"{table.place} has the classes {listed(new.names)}, but training has "
            f"{listed(reading.categories)}. Spell them alike in both."
        )
    labels[is_new] += new.codes
    return labels, (*reading.categories, *new.names)


class _Columns:
    """Gives each column of the training table its part, with a remark on each that isn't taken as it stands."""

    def __init__(self, table: Table, spec: DatasetConfig) -> None:
        self.table, self.spec = table, spec
        self.names = distinct_names(table.names)
        self.notes = list(table.notes)
        self.remarks: dict[str, list[str]] = defaultdict(list)  # a sentence with {} for the columns' names
        self.features: list[ParsedColumn] = []
        self.dropped: list[str] = []
        self.identifiers: list[str] = []
        self.repeating: dict[Role, list[ParsedColumn]] = {Role.PERSON: [], Role.REPEATING_ID: []}

        self.ignored, self.kept, self.categorical = (
            {table.find(column, f"{setting}=[NAME]") for column in getattr(spec, setting)}
            for setting in ("ignore", "keep", "categorical")
        )
        is_ungrouped = spec.groups == NO_GROUPS and NO_GROUPS not in table.names
        grouping = table.find(spec.groups, "groups=NAME") if spec.groups and not is_ungrouped else None
        ordering = table.find(spec.order, "order=NAME") if spec.order else None
        given = {index for index in (grouping, ordering) if index is not None}
        target = find_label(table, spec, self.ignored | given)
        self._check_settings_agree({"target": {target}, "groups": {grouping}, "order": {ordering}})
        if is_known_table(table, spec):
            self.kept |= set(range(len(table.names))) - given - self.ignored

        unused = {target} | (given - self.kept) | self.ignored
        parsed = [self._parse(index) for index in range(len(table.names)) if index not in unused]
        label = read_label(table, target, spec, parsed)
        check_magnitude(table, target, label.values)
        self.rows = _labelled_rows(table, label.values, self.notes)
        self.label = self._remarked(self._renamed(label).on_rows(self.rows))
        self.classes = self.label.values.astype(np.intp) if label.is_category else None
        parsed = [column.on_rows(self.rows) for column in parsed]
        check_label_is_hidden(
            table, self.label, [column for column in parsed if column.index not in self.kept]
        )
        for column in parsed:
            self._add(column)
        for index in sorted(self.ignored - {target} - given):
            self._leave_out(index)

        self.order = None if ordering is None else self._read_order(ordering)
        self.identifiers += [self.names[index] for index in given]
        self.identifiers.sort(key=self.names.index)
        self.groups = [] if spec.groups else choose_groups(table.place, *self.repeating.values())
        if grouping is not None:
            self.groups = [self._renamed(parse_categories(table, grouping))]
        remark = "rows with the same {} stay in one fold" + (
            "" if spec.groups else " (groups=none parts them)"
        )
        for column in self.groups:
            self.remarks[remark].append(column.reading.name)
        self._check_features_vary()

    def all_notes(self) -> tuple[str, ...]:
        return *self.notes, *(
            remark.replace("{}", listed(names), 1) for remark, names in self.remarks.items()
        )

    def _check_settings_agree(self, parts: dict[str, set[int | None]]) -> None:
        for first, second in (("target", "groups"), ("target", "order")):
            if parts[first] == parts[second]:
                name = getattr(self.spec, second)
                raise UserError(
                    f"{self.table.place}: {name!r} can't be both {first} and {second}. Change one."
                )
        if both := self.ignored & (self.kept | self.categorical):
            name = self.names[min(both)]
            raise UserError(
                f"{self.table.place}: {name!r} is in ignore, and in keep or categorical. Change one."
            )

    def _renamed(self, column: ParsedColumn) -> ParsedColumn:
        if column.reading.name == self.names[column.index]:
            return column
        return replace(column, reading=replace(column.reading, name=self.names[column.index]))

    def _remarked(self, column: ParsedColumn) -> ParsedColumn:
        if column.remark:
            self.remarks[column.remark].append(column.reading.name)
        return column

    def _parse(self, index: int) -> ParsedColumn:
        name = self.table.names[index]
        is_declared = index in self.categorical or (
            name in self.table.nominal and not self.spec.codes_as_numbers
        )
        try:
            numbers = None if is_declared else parse_numbers(self.table, index)
        except UserError:
            if not is_named_as_id(name):
                raise
            numbers = None  # IDs such as 17, 18, 18b
        if numbers:
            check_magnitude(self.table, index, numbers.values)
        return self._renamed(numbers or parse_categories(self.table, index))

    def _add(self, column: ParsedColumn) -> None:
        name = column.reading.name
        is_wanted = column.index in self.kept or column.index in self.categorical
        role = Role.FEATURE if is_wanted else role_of(column, self.classes)
        if not len(column.present) or role in _DROPPED:
            self.remarks[_DROPPED[role] if len(column.present) else "dropped {}: no values"].append(name)
            self.dropped.append(name)
            self.repeating.get(role, []).append(column)
            if len(column.present) and role != Role.FREE_TEXT:
                self.identifiers.append(name)
            return
        if not is_wanted and (reason := suspicion(column, self.classes, not self.table.has_header)):
            grouped = f", or groups={name} to keep equal values in one fold" if column.is_category else ""
            raise UserError(
                f"{self.table.place}: the column {name!r} {reason}. "
                f"Pass 'ignore=[{name}]' to leave it out, or 'keep=[{name}]' to learn from it{grouped}."
            )
        if role == Role.CATEGORY and not column.is_category:
            column = self._renamed(parse_categories(self.table, column.index)).on_rows(self.rows)
        self._remarked(column)
        self.features.append(self._pooled(column) if column.is_category else column)

    def _leave_out(self, index: int) -> None:
        """A person's rows stay together although the column that names them is no feature."""
        self.remarks["left out {}"].append(self.names[index])
        self.dropped.append(self.names[index])
        if is_named_as_id(self.names[index]):
            self.identifiers.append(self.names[index])
            column = self._parse(index).on_rows(self.rows)
            if role_of(column, None) == Role.PERSON:
                self.repeating[Role.PERSON].append(column)

    def _pooled(self, column: ParsedColumn) -> ParsedColumn:
        """Codes without gaps, at most MAX_CATEGORIES of them. The labels play no part."""
        self.remarks["encoded {} as categories"].append(column.reading.name)
        used = np.unique(column.present).astype(np.intp)
        if len(used) > MAX_CATEGORIES:
            used = used[np.argsort(-column.sizes, kind="stable")[: MAX_CATEGORIES - 1]]
            self.remarks[f"pooled all but the {len(used)} commonest values of {{}}"].append(
                column.reading.name
            )
        code_of = np.full(len(column.reading.categories), len(used))
        code_of[used] = np.arange(len(used))
        values = column.values.copy()
        values[~np.isnan(values)] = code_of[column.present.astype(np.intp)]
        categories = [column.reading.categories[code] for code in used]
        return replace(column, values=values, reading=replace(column.reading, categories=categories))

    def _read_order(self, index: int) -> ParsedColumn:
        column = parse_numbers(self.table, index)
        place = f"{self.table.place}: order={self.names[index]}"
        if column is None:
            raise UserError(f"{place} holds text. It needs numbers, or dates such as 2024-12-31.")
        column = column.on_rows(self.rows)
        if (unknown := ~np.isfinite(column.values)).any():
            line = self.table.lines[self.rows[unknown.argmax()]]
            raise UserError(f"{place} has no value in row {line}. Fill it in, or remove the row.")
        return column

    def _check_features_vary(self) -> None:
        if not any(len(column.sizes) > 1 or len(column.present) < len(self.rows) for column in self.features):
            cause = "all its rows are identical" if self.features else "no column is left to learn from"
            causes = "; ".join([cause, *self.all_notes()])
            raise UserError(f"{self.table.place}: {causes}. It needs a feature that varies.")


def _labelled_rows(table: Table, labels: Vector, notes: list[str]) -> Indices:
    if unlabelled := np.flatnonzero(np.isnan(labels)).tolist():
        where = listed([str(table.lines[row]) for row in unlabelled])
        notes.append(f"dropped {counted(len(unlabelled), 'row')} with a missing label: {where}")
    return np.flatnonzero(~np.isnan(labels))


def _joined_codes(parts: list[tuple[Table, Indices]], name: str) -> Vector:
    """One column of the training and the test table as codes. A table without the column gives gaps."""
    cells: list[str] = []
    for table, rows in parts:
        index = find_columns(table, [name]).get(name)
        text = [""] * len(table.lines) if index is None else as_text(table.as_written(index))
        cells += [text[row] for row in rows.tolist()]
    training = parts[0][0]
    codes: Labels = categorise(cells, name in training.nominal, training.gaps_declared).codes
    return np.where(codes == MISSING, np.nan, codes)


def _take(table: Table, rows: Indices) -> Table:
    columns = [
        column[rows] if isinstance(column, np.ndarray) else [column[row] for row in rows]
        for column in table.columns
    ]
    lines = [table.lines[row] for row in rows]
    return replace(table, columns=columns, lines=lines, test_rows=None, read_cells=None)
