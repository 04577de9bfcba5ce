"""Draw the paper's Figures 3 and 5 to 8 for the user's data."""

import math
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure as Chart
from matplotlib.font_manager import get_font_names
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from artpose.characters.methods import Method

MAX_TILES_ACROSS = 8
MAX_MATRICES_ACROSS = 4
MAX_CAPTION_LENGTH = 27

_DPI = 150
_EAST_ASIAN_FONTS = ("CJK", "Source Han", "WenQuanYi", "Droid Sans Fallback")


class Tile(NamedTuple):
    rgb: NDArray[np.uint8]
    caption: str = ""


def tile_sheet(columns: Sequence[Sequence[Tile]], row_names: Sequence[str]) -> Chart:
    """Draw columns of tiles side by side, wrapped into as many bands as they need."""
    bands = math.ceil(len(columns) / MAX_TILES_ACROSS)
    across = math.ceil(len(columns) / bands)
    down = bands * len(row_names)
    width = 1.8 * across + 0.3
    height = 2.2 * down
    chart = Chart(figsize=(width, height))
    grid = chart.add_gridspec(
        down, across, left=0.3 / width, right=0.99, bottom=0.1 / height, top=1 - 0.35 / height, wspace=0.05, hspace=0.22
    )
    for index, tiles in enumerate(columns):
        band, column = divmod(index, across)
        for row, tile in enumerate(tiles):
            axes = chart.add_subplot(grid[band * len(row_names) + row, column], frame_on=False, xticks=[], yticks=[])
            axes.imshow(tile.rgb)
            axes.set_title(_shorten(tile.caption), fontsize=8, parse_math=False)
            if column == 0:
                axes.set_ylabel(row_names[row], fontsize=9, parse_math=False)
    return chart


def restyled_samples(samples: NDArray[np.uint8]) -> Chart:
    """Draw Figure 3 from (3, n, h, w, 3) photographs, restyled photographs and paintings."""
    columns = [list(map(Tile, column)) for column in samples.swapaxes(0, 1)]
    return tile_sheet(columns, ["photograph", "restyled", "style"])


def learning_curves(results: Sequence[Mapping[str, Any]]) -> Chart:
    """Draw Figure 5: each fine-tuned method's accuracy and loss by epoch, with a pair of lines for each fold."""
    chart = Chart(figsize=(9, 2.8 * len(results)), layout="constrained")
    for result, row in zip(results, chart.subplots(len(results), 2, squeeze=False), strict=True):
        for measure, axes in zip(("accuracy", "loss"), row, strict=True):
            for fold in result["curves"]:
                epochs = np.arange(len(fold[measure])) + 1
                (training,) = axes.plot(epochs, fold[measure], "C0.-", alpha=0.7)
                (validation,) = axes.plot(epochs, fold[f"validation_{measure}"], "C1.-", alpha=0.7)
            axes.set(title=_title(result), xlabel="epoch", ylabel=measure)
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            axes.legend([training, validation], ["training", "validation"], frameon=False)
    return chart


def confusion_matrices(labels: Sequence[str], results: Sequence[Mapping[str, Any]]) -> Chart:
    """Draw Figure 6: each method's confusion matrix."""
    across = min(len(results), MAX_MATRICES_ACROSS)
    down = math.ceil(len(results) / across)
    side = 2 + 0.4 * len(labels)
    chart = Chart(figsize=(side * across, side * down), layout="constrained")
    for number, result in enumerate(results, 1):
        counts = np.array(result["confusion_matrix"])
        shares = counts / counts.sum(1, keepdims=True).clip(1)
        axes = chart.add_subplot(down, across, number)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for (true, predicted), count in np.ndenumerate(counts):
            colour = "white" if shares[true, predicted] > 0.5 else "black"
            axes.text(predicted, true, str(count), ha="center", va="center", color=colour)
        axes.set_xticks(range(len(labels)), labels, rotation=30, ha="right", parse_math=False)
        axes.set_yticks(range(len(labels)), labels, parse_math=False)
        axes.set(title=_title(result), xlabel="named as", ylabel="labelled as")
    return chart


def save(chart: Chart, file: Path) -> None:
    """Write a chart in the format of the file's suffix. In an SVG its text stays text."""
    # matplotlib's own font has no Chinese, Japanese or Korean, and it looks for no other unless told to.
    fallbacks = sorted(name for name in get_font_names() if any(part in name for part in _EAST_ASIAN_FONTS))
    for text in chart.findobj(Text):
        text.set_fontfamily(["DejaVu Sans", *fallbacks, "sans-serif"])
    with mpl.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        chart.savefig(file, dpi=_DPI)


def _shorten(caption: str) -> str:
    if len(caption) <= MAX_CAPTION_LENGTH or "\n" in caption:
        return caption
    return "…" + caption[1 - MAX_CAPTION_LENGTH :]


def _title(result: Mapping[str, Any]) -> str:
    method = Method(result["method"], result["region"])
    return f"{method.title}, {method.region}"
