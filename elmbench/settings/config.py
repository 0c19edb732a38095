"""The settings, each with its default and its rule. The files in `conf/` and the command line fill them in."""

from dataclasses import InitVar, dataclass, field
from typing import Any

from elmbench.engine import metrics
from elmbench.engine.arguments import COUNT, NOT_NEGATIVE, POSITIVE, PROBABILITY, Rule, number
from elmbench.engine.model import Model

SCALES = ("auto", "none", "standard", "range", "unit")
METRICS = ("auto", *metrics.METRICS)
CLASS_WEIGHTS = ("auto", "none", "balanced")
SOLVERS = ("auto", "direct")
TASKS = ("auto", "classification", "regression")
HEADLINES = ("corrected", "best_on_test")
DATASET_OPTIONS = ("count", "features", "folders", "openml_note", "per_class", "per_person")
# These settings name columns or quote a file's content, so their values are plain text however they look.
TEXT_KEYS = ("target", "groups", "order", "ignore", "keep", "categorical", "sheet", "separator", "missing")
TWO_OR_MORE = number(lambda value: value >= 2, "2 or more")
SHARE = number(lambda value: 0 <= value <= 1, "a share from 0 to 1")
WORKERS = number(lambda value: value != 0, "a number of workers, or -1 for all cores")


def setting(default: Any, rule: Rule | tuple[str, ...]) -> Any:
    """Declares a field whose value, or each value of whose list, must meet a rule or be one of some names."""
    if isinstance(default, list):
        return field(default_factory=default.copy, metadata={"rule": rule})
    return field(default=default, metadata={"rule": rule})


@dataclass
class DataOptions:
    """How to read one source of data. They describe `data=`, or stand in a dataset's own file."""

    target: str | None = None  # the label column: a name, `first`, `last` or a position from 1
    task: str = setting("auto", TASKS)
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
    image_size: list[int] | None = setting(None, COUNT)  # rows and columns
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
class GridConfig:
    """The values that the closed-form models search."""

    c: list[float] = setting([1.0], POSITIVE)
    lam: list[float] = setting([1.0], NOT_NEGATIVE)
    p: list[float] = setting([0.5], PROBABILITY)
    width: list[float] = setting([1.0], POSITIVE)
    r: list[float] = setting([0.01], POSITIVE)


@dataclass
class CrossValidationConfig:
    folds: int = setting(5, TWO_OR_MORE)
    repeats: int = setting(5, COUNT)
    # A dataset with more rows than this gets a single repeat.
    one_repeat_above: int | None = setting(None, NOT_NEGATIVE)
    one_repeat_for: list[str] = field(default_factory=list)  # slow models, which get the first repeat alone
    # Once so many rows or groups have been tested, the remaining folds are not fitted.
    enough_tested: int | None = setting(None, COUNT)
    given_splits: bool = False  # use the splits that a suite's datasets were published with
    # By model: on a dataset with more rows than this, it is scored on those splits alone.
    given_splits_only_above: dict[str, int] | None = None
    inner_folds: int = setting(5, TWO_OR_MORE)  # of nested cross-validation
    keep_identical_together: bool = True
    train_per_class: list[int] = setting([], COUNT)  # random splits of these sizes replace the folds
    resamples: int = setting(1000, COUNT)  # of the bootstrap behind `corrected`


@dataclass
class TimingConfig:
    """The grid point at which `experiment=timing` fits each model, and how often."""

    c: float = setting(1.0, POSITIVE)
    lam: float = setting(1.0, NOT_NEGATIVE)
    p: float = setting(0.5, PROBABILITY)
    repeats: int = setting(5, COUNT)


@dataclass
class Config(DataOptions):
    name: str = "study"  # of the experiment
    title: str = "Study"
    headline: str = setting("corrected", HEADLINES)
    timing: TimingConfig | None = None  # when set, the run times single fits and scores nothing

    dataset: dict[str, DatasetConfig] = field(default_factory=dict)
    data: str | list[str] | None = None  # paths, `suite:NAME` or `openml:ID`; replaces `dataset`
    # The pretrained network for folders of images: a name on the hub, or a folder.
    backbone: str | None = None

    model: dict[str, Model] = field(default_factory=dict)
    # Models of the kinds `trees` and `blend` are left out of a dataset on which `plan.tree_work` is above this.
    most_tree_work: int | None = setting(None, COUNT)
    grid: GridConfig = field(default_factory=GridConfig)
    n_hidden: int = setting(1000, COUNT)  # the most RBF units
    neighbours: int = setting(5, COUNT)  # of the graphs
    cv: CrossValidationConfig = field(default_factory=CrossValidationConfig)
    scale: str | list[str] = setting("auto", SCALES)  # several run side by side
    metric: str = setting("auto", METRICS)  # `auto` suits it to each dataset
    class_weight: str = setting("auto", CLASS_WEIGHTS)  # balanced unless the metric is accuracy
    label_noise: list[float] = setting([0.0], SHARE)  # of the rows; several levels run side by side
    feature_noise: list[float] = setting([0.0], SHARE)
    nested: bool = False
    solver: str = setting("auto", SOLVERS)
    seed: int = setting(0, NOT_NEGATIVE)
    focus: str | None = None  # the model that the report leads with; by default the user's own
    stored_baselines: bool | list[str] = True  # false fits every model; a list adds the user's earlier runs

    n_jobs: int = setting(-1, WORKERS)
    scheduler: str | None = None  # the address of a Dask scheduler
    memory_gb: float | None = setting(None, POSITIVE)  # the memory a run may use; by default what is free
    cache: bool = True  # false fits every fold afresh and keeps none
    resume: bool = False  # reuse the folds of the user's own code that an interrupted run left
    offline: bool = False
    force_openml: bool = False
    download_seconds: float = setting(300.0, POSITIVE)  # the time limit of one download
    data_dir: str = "data"
    cache_dir: str = "~/.cache/elmbench"
    output_dir: str | None = None
    # What the config files gave for `model_settings`. It is no setting, but every copy of a `Config` keeps it.
    composed: InitVar[frozenset[tuple[str, str]]] = frozenset()

    def __post_init__(self, composed: frozenset[tuple[str, str]]) -> None:
        vars(self)["composed"] = composed

    def model_settings(self) -> frozenset[tuple[str, str]]:
        """Returns the keys and the values, as text, of the settings that only some models take."""
        values = {key: getattr(self, key) for key in ("n_hidden", "neighbours", "solver")}
        values |= {f"grid.{axis}": searched for axis, searched in vars(self.grid).items()}
        return frozenset((key, repr(value)) for key, value in values.items())

    def keys_set_by_hand(self) -> list[str]:
        """Returns those of `model_settings` whose value is neither the default nor that of the config files."""
        changed = self.model_settings() - Config().model_settings() - vars(self)["composed"]
        return sorted(key for key, _ in changed)

    @property
    def sources(self) -> list[str]:
        """What `data` names, always as a list."""
        return [self.data] if isinstance(self.data, str) else list(self.data or [])

    @property
    def earlier_runs(self) -> list[str]:
        return [] if isinstance(self.stored_baselines, bool) else self.stored_baselines

    @property
    def scales(self) -> list[str]:
        return [self.scale] if isinstance(self.scale, str) else list(self.scale)
