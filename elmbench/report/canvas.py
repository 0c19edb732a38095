"""Figures fit to print: sized in inches for a paper's column, and in one style."""

import base64
import io
import re
import struct
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any

from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.ticker import LogLocator, MaxNLocator

from elmbench.report.labels import spread_labels
from elmbench.report.wording import one_line

WIDTH, COLUMN = 6.5, 3.4  # inches, of a page's text and of one of its two columns
DPI = 200
SCREEN_DPI = 140  # on the page, so that a figure's text matches the tables'
SMALL = 8.5  # points, of ticks and legends
INK, GREY = "#1c2430", "#8a93a0"
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")  # Okabe and Ito's, for any eyes
MARKERS = "os^Dv<"  # so that lines differ in black and white too
MULTIPLES = {1e9: "bn", 1e6: "M", 1e3: "k"}
STYLE: dict[Any, Any] = {
    "font.family": ["STIXGeneral", "DejaVu Sans"],  # the first matches Times, and embeds three times as fast
    "font.size": 9.5,
    "axes.titley": 1.0,  # a fixed place saves measuring every tick
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "xtick.labelsize": SMALL,
    "ytick.labelsize": SMALL,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.fontsize": SMALL,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,  # a name such as $x$ stays text
}

# Light compression writes a PNG sooner, and a PDF without a date is the same in every run.
FORMATS: Any = {"png": {"pil_kwargs": {"compress_level": 3}}, "pdf": {"metadata": {"CreationDate": None}}}


@contextmanager
def _our_style() -> Iterator[None]:
    """Applies our style, whatever the user's matplotlibrc says."""
    with style.context(STYLE, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # a name in a script that the font lacks
        yield


class Canvas(Figure):
    """This figure renders itself in our style, in a notebook too."""

    foot = 0.0  # the inches that the legend takes
    marks: Any = None  # the x and y of the dots of a scatter whose labels must keep clear of them

    def render(self, suffix: str, dpi: int = DPI) -> bytes:
        content = io.BytesIO()
        with _our_style():
            self.savefig(content, format=suffix, dpi=dpi, **FORMATS[suffix])
        return content.getvalue()

    def _repr_png_(self) -> bytes:
        return self.render("png", SCREEN_DPI)


@dataclass(frozen=True)
class Picture:
    """Holds a figure's caption, and draws the figure only when it is asked for."""

    name: str  # of its files
    caption: str
    draw: Callable[[], Canvas] = field(compare=False)
    numbers: Sequence[Sequence[Any]] = field(default=(), compare=False)  # the rows of its CSV file

    def figure(self) -> Canvas:
        with _our_style():
            figure = self.draw()
            _legend_below(figure)
            # An engine that belonged to the figure would draw it twice for each file.
            TightLayoutEngine(pad=0.5, rect=(0, figure.foot / figure.get_figheight(), 1, 1)).execute(figure)
            if figure.marks is not None:
                spread_labels(figure.axes[0], figure.marks)
            return figure

    @cached_property
    def files(self) -> dict[str, bytes]:
        """Holds the content of the figure's files, by their suffix."""
        figure = self.figure()
        return {suffix: figure.render(suffix) for suffix in FORMATS}

    @property
    def image(self) -> dict[str, Any]:
        """Returns the attributes of an `img` element that holds the figure."""
        png = self.files["png"]
        width, height = (size * SCREEN_DPI // DPI for size in struct.unpack(">II", png[16:24]))
        source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
        return {"src": source, "width": width, "height": height}


def short(text: str, most: int = 26) -> str:
    return one_line(text if len(text) <= most else f"{text[: most - 1]}…")


def compact(value: Any) -> str:
    """Writes a grid value as a tick label: 0.001 and 1000, but 1e−5 and 1e4."""
    if isinstance(value, bool) or not isinstance(value, Real):
        return short(str(value), 10)
    return re.sub(r"e\+?(-?)0", r"e\1", f"{value:.4g}").replace("-", "−")


def few_short_ticks(axis: Any, most: int = 4) -> None:
    """Keeps the labels of a narrow axis in the user's units apart: 250000 becomes 250k, and 2024 stays."""
    largest = max(map(abs, axis.get_view_interval()))
    unit = next((unit for unit in MULTIPLES if largest >= max(unit, 1e4)), 1)

    def label(value: float, _: int) -> str:
        return f"{value / unit:z.10g}{MULTIPLES.get(unit, '') if value else ''}".replace("-", "−")

    locator = MaxNLocator(most, steps=[1, 2, 2.5, 5, 10])
    if max(len(label(value, 0)) for value in locator.tick_values(*axis.get_view_interval())) > 5:
        locator.set_params(nbins=most // 2)
    axis.set(major_locator=locator, major_formatter=label)


def panels(
    count: int = 1, per_row: int = 1, width: float = COLUMN, height: float = 2.1
) -> tuple[Canvas, Any]:
    """Returns a figure and its axes: `count` equal panels in rows, each of this size in inches or narrower."""
    per_row = min(count, per_row)
    n_rows = -(-count // per_row)
    figure = Canvas((min(width * per_row, WIDTH), height * n_rows))
    return figure, [figure.add_subplot(n_rows, per_row, index + 1) for index in range(count)]


def series(index: int) -> dict[str, Any]:
    """Returns the look of the line with this position in a legend. Marks are hollow, since lines often coincide."""
    colour, marker = COLOURS[index % len(COLOURS)], MARKERS[index % len(MARKERS)]
    dashes = ("-", "--", ":")[index // len(COLOURS) % 3]
    return {"color": colour, "marker": marker, "markerfacecolor": "none", "linestyle": dashes}


def _legend_below(figure: Canvas) -> None:
    """Adds one legend for the named lines of all panels, in two columns where the names fit.

    A line's name is its `gid`, as a label may not start with _.
    """
    if lines := {line.get_gid(): line for axes in figure.axes for line in axes.get_lines() if line.get_gid()}:
        room = int(17 * figure.get_figwidth())  # in characters, of which each entry's line takes five
        per_row = 2 if all(len(str(name)) + 5 <= room // 2 for name in lines) else 1
        names = [short(str(name), room - 5) for name in lines]
        figure.foot = 0.05 + 0.19 * -(-len(lines) // per_row)
        figure.set_figheight(figure.get_figheight() + figure.foot)
        figure.legend(lines.values(), names, loc="lower center", ncols=per_row)


def logarithmic(axes: Any, which: str) -> None:
    """Sets log scales with plain numbers on them: the usual labels are formulas, which `STYLE` turns off."""
    for name in which:
        axes.set(**{f"{name}scale": "log"})
        axis = axes.xaxis if name == "x" else axes.yaxis
        low, high = axis.get_view_interval()
        axis.set_major_locator(LogLocator(subs=(1,) if high > 30 * low else (1, 2, 5), numticks=7))
        axis.set_major_formatter(lambda value, _: compact(value))
    axes.minorticks_off()


def draw_against_diagonal(groups: dict[str, Any], x_label: str, y_label: str) -> Canvas:
    """Draws a square scatter of each group's pairs of x and y, with the line on which they would be equal."""
    figure, (axes,) = panels(height=3.2)
    for index, (name, pairs) in enumerate(groups.items()):
        look = series(index) | {"linestyle": "none", "markeredgewidth": 0.7}
        axes.plot(*zip(*pairs, strict=True), gid=name, **look)
    ends = [*axes.get_xlim(), *axes.get_ylim()]
    limits = min(ends), max(ends)
    axes.plot(limits, limits, color=GREY, linewidth=0.6, zorder=0)
    axes.set(xlim=limits, ylim=limits, xlabel=x_label, ylabel=y_label)
    return figure
