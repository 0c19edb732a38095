"""How a dataset's columns were read, so that test rows and new rows are read in the same way."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from elmbench.settings.config import DataOptions


@dataclass
class Schema:
    """What a training file tells the reader about later files of the same kind."""

    names: list[str]
    has_header: bool = True
    target: str | None = None
    image_shape: tuple[int, ...] | None = None  # before `image_size` resized them
    has_units: bool = True  # a row of units may stand below the header

    def names_for(self, width: int) -> list[str] | None:
        """A file without a header has the training file's columns, perhaps without the label."""
        unlabelled = [name for name in self.names if name != self.target]
        return next((names for names in (self.names, unlabelled) if len(names) == width), None)


@dataclass(frozen=True)
class Reading:
    """How the cells of one column become a feature or the label."""

    name: str
    kind: Literal["number", "date", "duration", "category", "text"] = "number"
    unit: str = ""
    date_format: str = ""
    categories: list[str] = field(default_factory=list)  # in the order of their codes
    exact: bool = False  # the file declared the categories, so letter case counts
    strays: list[str] = field(default_factory=list)  # the forms of the cells that training took as missing
    part: str = ""  # the month, weekday or hour of a date, in which case the name is as in `sold (month)`

    @property
    def column(self) -> str:
        """The name of the column that is read."""
        return self.name.removesuffix(f" ({self.part})") if self.part else self.name


@dataclass(frozen=True)
class BackboneVersion:
    """Says which pretrained network turned the images into features."""

    name: str  # on the hub, or the last name of its folder
    revision: str  # the hub's commit, or for a folder the digest
    digest: str  # a hash of its files


@dataclass(frozen=True)
class InputSchema:
    """All that is needed to read new rows. `dataclasses.asdict` makes it fit for JSON."""

    file: Schema
    features: list[Reading]  # the texts come last. It is empty for a folder of images.
    label: Reading
    class_values: list[Any]  # what a fitted model predicts for each class: its name, or the user's own value
    identifiers: list[str] = field(default_factory=list)  # the columns that tell the rows apart
    options: dict[str, Any] = field(default_factory=dict)  # the settings that the data was read with
    image_shape: list[int] | None = None  # of a folder: rows, columns and channels, or a backbone's features
    subsample: bool = False  # the images were reduced by the nearest pixel, and not by averaging
    white: float | None = None  # the pixel value of white, which depends on the bit depth
    marks_gaps: bool = False  # a numeric column with gaps in training also gives a 0/1 column for them
    backbone: BackboneVersion | None = None

    def __repr__(self) -> str:
        return f"<the columns for predicting {self.label.name}>"  # a pipeline shows this among its arguments

    @property
    def categorical(self) -> tuple[int, ...]:
        return tuple(index for index, reading in enumerate(self.features) if reading.kind == "category")

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        """Rebuilds a stored schema. Version 0.2.0 also stored decimal marks, but each file has its own."""

        def current(fields: dict[str, Any]) -> dict[str, Any]:
            return {key: value for key, value in fields.items() if key != "decimal"}

        parts: dict[str, Any] = {"features": [Reading(**current(own)) for own in stored["features"]]}
        parts |= {"file": Schema(**current(stored["file"])), "label": Reading(**current(stored["label"]))}
        parts["backbone"] = BackboneVersion(**stored["backbone"]) if stored.get("backbone") else None
        return cls(**stored | parts)


def class_values(classes: tuple[str, ...]) -> list[Any]:
    """Returns numbers if each class is named by a different one, as pandas would, and otherwise the names."""
    numbers = [float(name) for name in classes if re.fullmatch(r"[-+]?(0|[1-9]\d{0,14})(\.\d+)?", name)]
    if len(set(numbers)) < len(classes):
        return list(classes)
    return [*map(int, numbers)] if all(map(float.is_integer, numbers)) else numbers


def given_options(spec: DataOptions) -> dict[str, Any]:
    """Returns the settings on how to read the data that differ from their defaults."""
    defaults = vars(DataOptions())
    return {key: getattr(spec, key) for key in defaults if getattr(spec, key) != defaults[key]}
