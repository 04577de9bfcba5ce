"""The paper's Figures 3 and 5 to 8, for the user's data."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from artpose.characters.recipe import Method

Tile: TypeAlias = tuple[NDArray[np.uint8], str]
"""A picture and its caption."""

MOST_ACROSS = 8


def _title(row: Mapping[str, Any]) -> str:
    return f"{Method(row['method'], row['region']).title}, {row['region']}"


def sheet(columns: Sequence[Sequence[Tile]], row_names: Sequence[str]) -> Figure:
    """Columns of tiles side by side, in as many bands as they need."""
    bands, deep = math.ceil(len(columns) / MOST_ACROSS), len(row_names)
    across = math.ceil(len(columns) / bands)
    chart = Figure(figsize=(1.8 * across + 0.3, 2.2 * bands * deep))
    spacing = {"left": 0.3 / chart.get_figwidth(), "right": 0.99, "bottom": 0.1 / chart.get_figheight()}
    spacing |= {"top": 1 - 0.35 / chart.get_figheight(), "wspace": 0.05, "hspace": 0.22}
    grid = chart.add_gridspec(bands * deep, across, **spacing)
    for place, column in enumerate(columns):
        for row, (rgb, caption) in enumerate(column):
            axes = chart.add_subplot(
                grid[place // across * deep + row, place % across], frame_on=False, xticks=[], yticks=[]
            )
            axes.imshow(rgb)
            axes.set_title(
                caption if len(caption) < 28 or "\n" in caption else f"…{caption[-26:]}", fontsize=8, parse_math=False
            )
            if place % across == 0:
                axes.set_ylabel(row_names[row], fontsize=9, parse_math=False)
    return chart


def restyled(samples: NDArray[np.uint8]) -> Figure:
    """Figure 3, from (3, n, h, w, 3) photographs, restyled photographs and paintings."""
    return sheet(
        [[(rgb, "") for rgb in column] for column in samples.swapaxes(0, 1)], ["photograph", "restyled", "style"]
    )


def curves(rows: Sequence[Mapping[str, Any]]) -> Figure | None:
    """Figure 5: each fine-tuned method's accuracy and loss by epoch, a pair of lines for each fold."""
    if not rows:
        return None
    chart = Figure(figsize=(9, 2.8 * len(rows)), layout="constrained")
    for row, pair in zip(rows, chart.subplots(len(rows), 2, squeeze=False), strict=True):
        for measure, axes in zip(("accuracy", "loss"), pair, strict=True):
            for fold in row["curves"]:
                epochs = np.arange(len(fold[measure])) + 1
                lines = axes.plot(
                    epochs, fold[measure], "C0.-", epochs, fold[f"validation_{measure}"], "C1.-", alpha=0.7
                )
            axes.set(title=_title(row), xlabel="epoch", ylabel=measure)
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            axes.legend(lines, ["training", "validation"], frameon=False)
    return chart


def confusions(labels: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> Figure | None:
    """Figure 6."""
    if not rows:
        return None
    across, side = min(len(rows), 4), 2 + 0.4 * len(labels)
    down = math.ceil(len(rows) / across)
    chart = Figure(figsize=(side * across, side * down), layout="constrained")
    for place, row in enumerate(rows, 1):
        axes, counts = chart.add_subplot(down, across, place), np.array(row["confusion_matrix"])
        shares = counts / counts.sum(1, keepdims=True).clip(1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for (true, said), count in np.ndenumerate(counts):
            axes.text(said, true, str(count), ha="center", va="center", color="w" if shares[true, said] > 0.5 else "k")
        axes.set_xticks(range(len(labels)), labels, rotation=30, ha="right", parse_math=False)
        axes.set_yticks(range(len(labels)), labels, parse_math=False)
        axes.set(title=_title(row), xlabel="named as", ylabel="labelled as")
    return chart
