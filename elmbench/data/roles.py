"""The part that each column of a training table plays: label, feature, groups, order or none."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from elmbench.core.arrays import Indices, Vector
from elmbench.data.columns import ParsedColumn, check_magnitude, parse_categories, parse_numbers
from elmbench.data.groups import NO_GROUPS, choose_groups
from elmbench.data.identifiers import Role, is_misread_id, is_named_as_id, is_time_series, role_of, suspicion
from elmbench.data.label import find_label, is_known_table, read_label
from elmbench.data.label_copies import check_label_is_hidden
from elmbench.data.table import Table, counted, listed
from elmbench.errors import UserError
from elmbench.settings.config import DatasetConfig

MAX_CATEGORIES = 100  # of a feature; the rarer ones share the last code
_DROPPED = {
    Role.FREE_TEXT: "dropped {}: names or free text, different in most rows (keep=[NAME] keeps it)",
    **dict.fromkeys(
        (Role.PERSON, Role.REPEATING_ID, Role.ROW_ID),
        "dropped {}: an ID or row number could give the label away (keep=[NAME] keeps it)",
    ),
}


class ColumnRoles:
    """Gives each column of the training table its part, with a remark on each that isn't taken as it stands."""

    def __init__(self, table: Table, spec: DatasetConfig, is_shuffled: bool) -> None:
        """`is_shuffled` says that the test rows will be drawn at random from this table."""
        self.table, self.spec, self.is_shuffled = table, spec, is_shuffled
        self.names = table.distinct_names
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
        self._check_settings_agree(target, {"groups": grouping, "order": ordering})
        if is_known_table(table, spec):
            known = {index for index, name in enumerate(table.names) if not is_named_as_id(name)}
            self.kept |= known - given - self.ignored

        self._read_columns(target, unused=(given - self.kept) | self.ignored | {target})
        for index in sorted(self.ignored - {target} - given):
            self._leave_out(index)
        self.order = None if ordering is None else self._read_order(ordering)
        self.groups = self._read_groups(grouping)
        identifiers = {*self.identifiers, *(self.names[index] for index in given)}
        self.identifiers = [name for name in self.names if name in identifiers]
        self._check_features_vary()

    def all_notes(self) -> tuple[str, ...]:
        remarks = (remark.replace("{}", listed(names), 1) for remark, names in self.remarks.items())
        return *self.notes, *remarks

    def _read_columns(self, target: int, unused: set[int]) -> None:
        """The label, the rows that have one, and on those rows every column that may be a feature."""
        parsed = [self._parse(index) for index in range(len(self.names)) if index not in unused]
        label = read_label(self.table, target, self.spec, parsed)
        check_magnitude(self.table, target, label.values)
        self.rows = labelled_rows(self.table, label.values, self.notes)
        self.label = self._remarked(label.on_rows(self.rows))
        self.classes = self.label.values.astype(np.intp) if label.is_category else None
        parsed = [column.on_rows(self.rows) for column in parsed]
        unchecked = [column for column in parsed if column.index not in self.kept]
        check_label_is_hidden(self.table, self.label, unchecked)
        for column in parsed:
            self._add(column)

    def _read_groups(self, grouping: int | None) -> list[ParsedColumn]:
        remark = "rows with the same {} stay in one fold"
        if self.spec.groups:
            groups = [] if grouping is None else [parse_categories(self.table, grouping)]
        else:
            people, others = self.repeating[Role.PERSON], self.repeating[Role.REPEATING_ID]
            groups = choose_groups(self.table.place, people, others)
            remark += " (groups=none parts them)"
        for column in groups:
            self.remarks[remark].append(column.reading.name)
        return groups

    def _check_settings_agree(self, target: int, others: dict[str, int | None]) -> None:
        for setting, index in others.items():
            if index == target:
                raise UserError(
                    f"{self.table.place}: {self.names[target]!r} can't be both target and {setting}. Change one."
                )
        if both := self.ignored & (self.kept | self.categorical):
            name = self.names[min(both)]
            raise UserError(
                f"{self.table.place}: {name!r} is in ignore, and in keep or categorical. Change one."
            )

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
        if not numbers or (index not in self.kept and is_misread_id(numbers)):
            return parse_categories(self.table, index)
        check_magnitude(self.table, index, numbers.values)
        return numbers

    def _add(self, column: ParsedColumn) -> None:
        name = column.reading.name
        is_wanted = column.index in self.kept or column.index in self.categorical
        role = Role.FEATURE if column.index in self.kept else role_of(column, self.classes)
        if is_wanted and role != Role.PERSON:
            role = Role.FEATURE
        if not len(column.present) or role in _DROPPED:
            self.remarks[_DROPPED[role] if len(column.present) else "dropped {}: no values"].append(name)
            self.dropped.append(name)
            self.repeating.get(role, []).append(column)
            if len(column.present) and role != Role.FREE_TEXT:
                self.identifiers.append(name)
            return
        if not is_wanted and (reason := suspicion(column, self.classes, not self.table.has_header)):
            repeats = 2 * len(column.sizes) <= len(column.present)
            grouped = f", or groups={name} to keep equal values in one fold" if repeats else ""
            raise UserError(
                f"{self.table.place}: the column {name!r} {reason}. "
                f"Pass 'ignore=[{name}]' to leave it out, or 'keep=[{name}]' to learn from it{grouped}."
            )
        may_flatter = self.is_shuffled and self.classes is None and not is_wanted
        if may_flatter and is_time_series(column, self.label.values):
            raise UserError(
                f"{self.table.place}: the date {name!r} predicts the target alone, so shuffled folds would "
                f"flatter a forecast. Pass 'order={name}' to test on later rows, or 'keep=[{name}]' to predict "
                "within these dates."
            )
        if role == Role.CATEGORY and not column.is_category:
            column = parse_categories(self.table, column.index).on_rows(self.rows)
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
            remark = f"pooled all but the {len(used)} commonest values of {{}}"
            self.remarks[remark].append(column.reading.name)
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


def labelled_rows(table: Table, labels: Vector, notes: list[str]) -> Indices:
    if unlabelled := np.flatnonzero(np.isnan(labels)).tolist():
        where = listed([str(table.lines[row]) for row in unlabelled])
        notes.append(f"dropped {counted(len(unlabelled), 'row')} with a missing label: {where}")
    return np.flatnonzero(~np.isnan(labels))
