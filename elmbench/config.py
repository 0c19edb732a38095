"""The settings. The files in `conf/` and the command line fill them in."""

from dataclasses import dataclass, field
from typing import Any

SCALES = ("auto", "none", "standard", "range", "unit")
METRICS = ("accuracy", "balanced_accuracy", "macro_f1")
CLASS_WEIGHTS = ("auto", "none", "balanced")
SOLVERS = ("auto", "direct")
HEADLINES = ("corrected", "best_on_test")


@dataclass
class DatasetConfig:
    """One file of `conf/dataset/`."""

    title: str | None = None  # the name in tables
    path: str | None = None  # a file or folder; without it the dataset is looked for by name
    openml_id: int | None = None
    target: str | None = None  # the label column; by default the last
    groups: str | None = None  # a column whose equal values stay in one fold
    ignore: list[str] = field(default_factory=list)  # columns to leave out
    keep: list[str] = field(default_factory=list)  # columns to keep although they look like identifiers
    sheet: str | None = None  # of a workbook
    codes_as_numbers: bool = False  # read nominal codes such as 1, 2, 3 as plain numbers
    images: bool = False  # the columns of a table are pixels
    layout: str | None = None  # the official layout of an image folder; by default a subfolder per class
    image_size: list[int] | None = None  # rows and columns
    options: dict[str, Any] = field(default_factory=dict)  # particular to the layout
    source: str | None = None  # where a user gets it


@dataclass
class ModelConfig:
    """One file of `conf/model/`."""

    title: str | None = None  # the name in tables
    kind: str | None = None  # a key of `experiment.models.KINDS`; by default `sklearn` or `closed_form`
    penalty: str | None = None  # closed form: a variant's name, or the import path of a function
    drop: bool = False  # closed form: add the Drop penalty
    base: str | None = None  # the model that this one claims to improve
    estimator: str | None = None  # the import path of a scikit-learn classifier
    params: dict[str, Any] = field(default_factory=dict)  # fixed arguments
    grid: dict[str, list[Any]] = field(default_factory=dict)  # arguments to search
    only_on: list[str] | None = None  # the datasets to run on; by default all


@dataclass
class GridConfig:
    """The values that the closed-form models search."""

    c: list[float] = field(default_factory=lambda: [1.0])
    lam: list[float] = field(default_factory=lambda: [1.0])
    p: list[float] = field(default_factory=lambda: [0.5])
    width: list[float] = field(default_factory=lambda: [1.0])
    r: list[float] = field(default_factory=lambda: [0.01])


@dataclass
class CrossValidationConfig:
    folds: int = 5
    repeats: int = 5
    inner_folds: int = 5  # of nested cross-validation
    keep_identical_together: bool = True
    train_per_class: list[int] = field(default_factory=list)  # random splits of these sizes replace the folds
    resamples: int = 1000  # of the bootstrap behind `corrected`


@dataclass
class TimingConfig:
    """The grid point at which `experiment=timing` fits each model, and how often."""

    c: float = 1.0
    lam: float = 1.0
    p: float = 0.5
    repeats: int = 5


@dataclass
class Config:
    name: str = "study"  # of the experiment
    title: str = "Study"
    headline: str = "corrected"
    timing: TimingConfig | None = None  # when set, the run times single fits and scores nothing

    dataset: dict[str, DatasetConfig] = field(default_factory=dict)
    data: str | None = None  # a path, `openml:ID` or `openml-suite:ID`; replaces `dataset`
    target: str | None = None  # this and the next five describe `data`, as in `DatasetConfig`
    groups: str | None = None
    ignore: list[str] = field(default_factory=list)
    keep: list[str] = field(default_factory=list)
    sheet: str | None = None
    image_size: list[int] | None = None

    model: dict[str, ModelConfig] = field(default_factory=dict)
    grid: GridConfig = field(default_factory=GridConfig)
    n_hidden: int = 1000  # the most RBF units
    neighbours: int = 5  # of the graphs
    cv: CrossValidationConfig = field(default_factory=CrossValidationConfig)
    scale: Any = "auto"  # one of SCALES, or a list of them to run side by side
    metric: str = "accuracy"
    class_weight: str = "auto"  # balanced unless the metric is accuracy
    nested: bool = False
    solver: str = "auto"
    seed: int = 0

    n_jobs: int = -1
    scheduler: str | None = None  # the address of a Dask scheduler
    memory_gb: float | None = None  # the memory a run may use; by default what is free
    cache: bool = True  # false fits every fold afresh and keeps none
    offline: bool = False
    force_openml: bool = False
    download_seconds: float = 300.0  # the time limit of one download
    data_dir: str = "data"
    cache_dir: str = "~/.cache/elmbench"
    output_dir: str | None = None

    @property
    def scales(self) -> list[str]:
        return [self.scale] if isinstance(self.scale, str) else list(self.scale)

    @property
    def balances_classes(self) -> bool:
        return self.class_weight == "balanced" or (self.class_weight == "auto" and self.metric != "accuracy")
