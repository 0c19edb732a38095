"""Figures fit to print: sized in inches for a paper's text width, laid out by hand since that is fast."""

import io
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import LogLocator

from elmbench.report.wording import one_line

WIDTH = 6.5  # inches
DPI = 200
SCREEN_DPI = 125  # on the page, so that a figure's text matches the tables'
SMALL = 8.5  # points, of ticks and legends
INK, GREY = "#1c2430", "#8a93a0"
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")  # Okabe and Ito's, for any eyes
MARKERS = "os^Dv<"  # so that lines differ in black and white too
STYLE: dict[Any, Any] = {
    "font.family": ["STIXGeneral", "DejaVu Sans"],  # the first matches Times, and embeds three times as fast
    "font.size": 9.5,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # a fixed place saves measuring every tick
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.formatter.useoffset": False,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.labelsize": SMALL,
    "ytick.labelsize": SMALL,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.fontsize": SMALL,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,  # a name such as $x$ stays text
}


@contextmanager
def _our_style() -> Iterator[None]:
    """Our style, whatever the user's matplotlibrc says."""
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams.update(STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # a name in a script that the font lacks
        yield


class Canvas(Figure):
    """A figure that renders itself in our style, in a notebook too."""

    def render(self, suffix: str, dpi: int = DPI) -> bytes:
        content = io.BytesIO()
        with _our_style():
            self.savefig(content, format=suffix, dpi=dpi, metadata={"CreationDate": None})
        return content.getvalue()

    def _repr_png_(self) -> bytes:
        return self.render("png", SCREEN_DPI)


@dataclass(frozen=True)
class Picture:
    """A figure with its caption. It is drawn only when it is asked for."""

    name: str  # of its files
    caption: str
    draw: Callable[[], Canvas]

    def figure(self) -> Canvas:
        with _our_style():
            return self.draw()

    @cached_property
    def files(self) -> dict[str, bytes]:
        """The figure by file suffix."""
        figure = self.figure()
        return {suffix: figure.render(suffix) for suffix in ("png", "pdf")}


def short(text: str, most: int = 26) -> str:
    return one_line(text if len(text) <= most else f"{text[: most - 1]}…")


def compact(value: Any) -> str:
    """A grid value as a tick label: 0.001 and 1000, but 1e−5 and 1e4."""
    if isinstance(value, bool) or not isinstance(value, Real):
        return short(str(value), 10)
    return re.sub(r"e\+?(-?)0", r"e\1", f"{value:.4g}").replace("-", "−")


def room_for(labels: Sequence[str]) -> float:
    """The inches that the longest of these tick labels needs."""
    font = FontProperties(size=SMALL)
    return (
        0.18 + max(text_to_path.get_text_width_height_descent(text, font, False)[0] for text in labels) / 72
    )


def place(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    """Axes at a position in inches."""
    full_width, full_height = figure.get_size_inches()
    return figure.add_axes(
        (left / full_width, bottom / full_height, width / full_width, height / full_height)
    )


def panels(count: int, per_row: int, legend_rows: int = 1) -> tuple[Canvas, list[Axes]]:
    """Equal panels in rows across the text width, with room for a legend beneath."""
    per_row = min(count, per_row)
    n_rows, cell, foot = -(-count // per_row), WIDTH / max(per_row, 2), 0.12 + 0.19 * legend_rows
    row_height = 2.1 if n_rows < 4 else 1.7
    figure = Canvas((cell * per_row, n_rows * row_height + foot))
    corners = [(i % per_row * cell, foot + (n_rows - 1 - i // per_row) * row_height) for i in range(count)]
    return figure, [place(figure, x + 0.6, y + 0.42, cell - 0.75, row_height - 0.7) for x, y in corners]


def series(index: int) -> dict[str, Any]:
    """The look of the line with this position in a legend."""
    dashes = ("-", "--", ":")[index // len(COLOURS) % 3]
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": MARKERS[index % len(MARKERS)],
        "markerfacecolor": "none",  # lines often coincide
        "linestyle": dashes,
    }


def legend_below(figure: Figure, per_row: int) -> None:
    lines = {line.get_gid(): line for axes in figure.axes for line in axes.get_lines() if line.get_gid()}
    columns = per_row if figure.get_figwidth() == WIDTH else (per_row + 1) // 2
    figure.legend(lines.values(), [short(str(name), 40) for name in lines], loc="lower center", ncols=columns)


def logarithmic(axes: Axes, which: str) -> None:
    """Log scales with plain numbers on them: the usual labels are formulas, which `STYLE` turns off."""
    for name in which:
        axes.set(**{f"{name}scale": "log"})
        axis = axes.xaxis if name == "x" else axes.yaxis
        low, high = axis.get_view_interval()
        axis.set_major_locator(
            LogLocator(
                subs=(1,) if high > 200 * low else (1, 3) if high > 10 * low else (1, 2, 5), numticks=7
            )
        )
        axis.set_major_formatter(lambda value, _: compact(value))
    axes.minorticks_off()


def draw_against_diagonal(groups: dict[str, tuple[Any, Any]], x_label: str, y_label: str) -> Canvas:
    """A square scatter of each group's x and y values, with the line on which they would be equal."""
    foot = 0.19 * len(groups) * (len(groups) > 1)  # for the legend, which would hide marks inside the axes
    figure = Canvas((3.4, 3.3 + foot))
    axes = place(figure, 0.6, 0.5 + foot, 2.7, 2.7)
    for index, (name, (x, y)) in enumerate(groups.items()):
        look: dict[str, Any] = series(index) | {"linestyle": "none", "markeredgewidth": 0.7}
        axes.plot(x, y, label=short(name, 32), **look)
    ends = [*axes.get_xlim(), *axes.get_ylim()]
    limits = min(ends), max(ends)
    axes.plot(limits, limits, color=GREY, linewidth=0.6, zorder=0)
    axes.set(xlim=limits, ylim=limits, xlabel=x_label, ylabel=y_label)
    if len(groups) > 1:
        figure.legend(loc="lower center", handletextpad=0.1)
    return figure
