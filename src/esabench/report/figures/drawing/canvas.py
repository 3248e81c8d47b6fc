"""What all figures share. They are laid out by hand, in points, which takes half the time of matplotlib's layouts."""

import io
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, DateFormatter
from matplotlib.figure import Figure
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

POINTS_IN_AN_INCH = 72
WIDTH = 3.5 * POINTS_IN_AN_INCH
TOP, RIGHT, LINE, TYPE = 12.0, 8.0, 8.5, 7
"""The margins, the height of a line of text, and the size of the type."""
_DAYS_WITH_TIMES = 10
_WIDTH_OF_A_CHARACTER = 4.5

INK, GREY, ALARM, ANOMALY, RARE_EVENT = "#16324f", "#8894a0", "#d9730d", "#d1343a", "#2a78c2"
STYLE: dict[Any, Any] = {
    "font.size": TYPE,
    "axes.titlesize": TYPE,
    "axes.linewidth": 0.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "xtick.major.size": 2,
    "xtick.major.width": 0.5,
    "ytick.major.size": 2,
    "ytick.major.width": 0.5,
    "lines.linewidth": 0.9,
    "legend.frameon": False,
    "legend.borderaxespad": 0,
    "legend.borderpad": 0,
    "legend.columnspacing": 1,
    "legend.handletextpad": 0.4,
    "legend.labelspacing": 0.2,
    "text.parse_math": False,  # A $ in a name is a dollar sign.
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "svg.fonttype": "none",
    "svg.hashsalt": "esabench",
}


class _StyledFigure(Figure):
    def savefig(self, *arguments: Any, **options: Any) -> None:
        """Save in STYLE, which also decides how fonts are embedded."""
        with rc_context(STYLE):
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        """Let a notebook show the figure even if pyplot is not in use."""
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=130)
        return image.getvalue()


def new_figure(height: float, width: float = WIDTH) -> Figure:
    return _StyledFigure(figsize=(width / POINTS_IN_AN_INCH, height / POINTS_IN_AN_INCH))


def panel(figure: Figure, left: float, top: float, height: float, right: float = RIGHT) -> Axes:
    """Return new axes, at these distances from the figure's edges."""
    width, total = figure.get_size_inches() * POINTS_IN_AN_INCH
    return figure.add_axes((left / width, 1 - (top + height) / total, 1 - (left + right) / width, height / total))


def place(figure: Figure, left: float, top: float) -> tuple[float, float]:
    """Return the point at these distances from the figure's edges, as shares of the figure."""
    width, height = figure.get_size_inches() * POINTS_IN_AN_INCH
    return left / width, 1 - top / height


def mark_as_simulated(figure: Figure) -> None:
    figure.text(*place(figure, WIDTH - RIGHT, 1), "Simulated data", ha="right", va="top", color="#5b6773")


def printable(name: str) -> str:
    """Return a name with the code point in place of each character that the font lacks."""
    return "".join(each if ord(each) in _characters() else f"[U+{ord(each):04X}]" for each in " ".join(name.split()))


@cache
def _characters() -> frozenset[int]:
    return frozenset(font_manager.get_font(font_manager.findfont("DejaVu Sans")).get_charmap())


def wrapped(name: str, characters: int = 24) -> str:
    """Return a printable name on as many lines as it needs. Lines of wide letters get fewer of them."""
    for fewer in range(characters, 0, -1):
        lines = textwrap.fill(printable(name), fewer)
        if width_of(lines) <= characters * _WIDTH_OF_A_CHARACTER:
            break
    return lines


def width_of(text: str) -> float:
    font = font_manager.FontProperties(size=TYPE)
    return max(text_to_path.get_text_width_height_descent(line, font, False)[0] for line in text.split("\n"))


def height_of(text: str) -> float:
    return LINE * (text.count("\n") + 1)


class Rows:
    """A row for each name, the first on top, and each as high as its name needs."""

    def __init__(self, names: Sequence[str], gap: float = 2.5) -> None:
        self.names = [wrapped(name) for name in names]
        heights = np.array([height_of(name) + (gap + 3 if "\n" in name else gap) for name in self.names])
        self.middles = np.cumsum(heights) - heights / 2
        self.height = float(heights.sum())
        self.width = max(map(width_of, self.names)) + 7
        """The room that the names need beside the axes."""

    def label(self, axes: Axes) -> None:
        """Make these the rows of the axes, whose y then counts points from the top."""
        axes.set_ylim(self.height, 0)
        axes.set_yticks(self.middles, self.names)
        axes.tick_params(axis="y", length=0)


@dataclass(frozen=True)
class TimeAxis:
    """An axis of dates, or of row numbers."""

    in_rows: bool

    def at(self, positions: Sequence[float] | np.ndarray) -> np.ndarray:
        """Return a `Clock`'s positions as matplotlib counts them: rows as they are, and times in days."""
        return np.asarray(positions, float) / (1 if self.in_rows else 86_400_000)

    def label(self, axes: Axes) -> None:
        """Label the axis, after its limits are set."""
        if self.in_rows:
            ticks = round(axes.get_position().width * axes.figure.bbox.width / axes.figure.dpi * POINTS_IN_AN_INCH / 32)
            axes.xaxis.set_major_locator(MaxNLocator(max(ticks, 2), integer=True, steps=[1, 2, 5, 10]))
            axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
            axes.set_xlabel("row of the test set", labelpad=1.5)
        else:
            _label_dates(axes)


def _label_dates(axes: Axes) -> None:
    """A narrow figure of many days gets two or three full dates."""
    first, last = axes.get_xlim()
    width = axes.figure.bbox.width / axes.figure.dpi * POINTS_IN_AN_INCH
    if last - first > _DAYS_WITH_TIMES and width <= WIDTH:
        has_room_for_three = axes.get_position().width > 0.6
        shares = np.array([0.12, 0.48, 0.84] if has_room_for_three else [0.2, 0.78])
        axes.set_xticks(np.round(first + (last - first) * shares))
        axes.xaxis.set_major_formatter(DateFormatter("%Y-%m-%d"))
    else:
        locator = AutoDateLocator(minticks=2, maxticks=max(round(width / 60), 5))
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
