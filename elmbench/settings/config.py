"""The settings. The files in `conf/` and the command line fill them in."""

from dataclasses import dataclass, field
from typing import Any

SCALES = ("auto", "none", "standard", "range", "unit")
METRICS = ("auto", "accuracy", "balanced_accuracy", "macro_f1", "g_mean", "roc_auc", "r2", "rmse", "mae")
CLASS_WEIGHTS = ("auto", "none", "balanced")
SOLVERS = ("auto", "direct")
TASKS = ("auto", "classification", "regression")
HEADLINES = ("corrected", "best_on_test")
COSMETIC = ("title", "base", "only_on")  # the fields of a model that move no prediction
DATASET_OPTIONS = ("count", "features", "folders", "openml_note", "per_class", "per_person")
# These settings name columns or quote a file's content, so their values are plain text however they look.
TEXT_KEYS = ("target", "groups", "order", "ignore", "keep", "categorical", "sheet", "separator", "missing")


@dataclass
class DataOptions:
    """How to read one source of data. They describe `data=`, or stand in a dataset's own file."""

    target: str | None = None  # the label column: a name, `first`, `last` or a position from 1
    task: str = "auto"  # one of TASKS
    groups: str | None = None  # a column whose equal values stay in one fold
    order: str | None = None  # a column that puts the rows in time order
    test: str | None = None  # a file or folder of test rows, in place of cross-validation
    ignore: list[str] = field(default_factory=list)  # columns to leave out
    keep: list[str] = field(default_factory=list)  # columns to keep although they look like identifiers
    categorical: list[str] = field(default_factory=list)  # columns whose numbers are codes
    sheet: str | None = None  # of a workbook
    separator: str | None = None  # this and the next four replace what the reader would infer
    header: bool | None = None
    decimal: str | None = None
    encoding: str | None = None
    missing: list[str] | None = None  # the words that stand for a missing value
    image_size: list[int] | None = None  # rows and columns
    colour: bool | None = None  # by default the user's own images keep their colour


@dataclass
class DatasetConfig(DataOptions):
    """One file of `conf/dataset/`."""

    title: str | None = None  # the name in tables
    path: str | None = None  # a file or folder; without it the dataset is looked for by name
    openml_id: int | None = None
    codes_as_numbers: bool = False  # read nominal codes such as 1, 2, 3 as plain numbers
    images: bool = False  # the columns of a table are pixels
    layout: str | None = None  # the official layout of an image folder; by default a subfolder per class
    options: dict[str, Any] = field(default_factory=dict)  # facts of a known set, such as its size
    source: str | None = None  # where a user gets it


@dataclass
class ModelConfig:
    """One file of `conf/model/`."""

    title: str | None = None  # the name in tables
    kind: str | None = None  # how the output weights are found; by default `sklearn` or `closed_form`
    layer: str | None = None  # a layer's name, or the import path of a scikit-learn transformer
    penalty: str | None = None  # closed form: a variant's name, or the import path of a function
    weights: str | None = None  # `class_size`, or the import path of a function that weights the rows
    drop: bool = False  # closed form: add the Drop penalty
    base: str | None = None  # the model that this one claims to improve
    estimator: Any = None  # the import path of a scikit-learn estimator or, from Python, the object itself
    regressor: str | None = None  # the import path of the estimator's counterpart for a numeric target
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
    one_repeat_above: int | None = None  # a dataset with more rows than this gets a single repeat
    given_splits: bool = False  # use the splits that a suite's datasets were published with
    # By model: on a dataset with more rows than this, it is scored on those splits alone.
    given_splits_only_above: dict[str, int] | None = None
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
class Config(DataOptions):
    name: str = "study"  # of the experiment
    title: str = "Study"
    headline: str = "corrected"
    timing: TimingConfig | None = None  # when set, the run times single fits and scores nothing

    dataset: dict[str, DatasetConfig] = field(default_factory=dict)
    data: str | list[str] | None = None  # paths, `suite:NAME` or `openml:ID`; replaces `dataset`

    model: dict[str, ModelConfig] = field(default_factory=dict)
    grid: GridConfig = field(default_factory=GridConfig)
    n_hidden: int = 1000  # the most RBF units
    neighbours: int = 5  # of the graphs
    cv: CrossValidationConfig = field(default_factory=CrossValidationConfig)
    scale: Any = "auto"  # one of SCALES, or a list of them to run side by side
    metric: str = "auto"  # one of METRICS; `auto` suits it to each dataset
    class_weight: str = "auto"  # balanced unless the metric is accuracy
    nested: bool = False
    solver: str = "auto"
    seed: int = 0
    focus: str | None = None  # the model that the report leads with; by default the user's own
    stored_baselines: bool = True  # false fits the models whose scores ship with elmbench too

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
    def sources(self) -> list[str]:
        """What `data` names, always as a list."""
        return [self.data] if isinstance(self.data, str) else list(self.data or [])

    @property
    def scales(self) -> list[str]:
        return [self.scale] if isinstance(self.scale, str) else list(self.scale)
