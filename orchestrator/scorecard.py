"""Printing an evaluation."""

from collections.abc import Mapping, Sequence
from typing import Any

from orchestrator.terminal import counted, printable

TITLES = {
    "box_f1": "Boxes, F1",
    "box_precision": "  precision",
    "box_recall": "  recall",
    "box_ap": "Boxes, AP",
    "box_ap50": "  AP50",
    "joints_right": "Joints right, end to end",
    "joints_right_of_found_figures": "  of found figures",
    "joints_right_of_given": "  of those given",
    "outside_joints_given": "Outside joints given",
    "keypoint_ap": "Keypoints, AP",
    "keypoint_ap50": "  AP50",
    "segments_right": "Segments right",
    "parts_mean_iou": "Parts, mean IoU",
}
_COUNTED = {
    "figures_found": ("Figures", "Found"),
    "joints_right": ("Joints", "PCK"),
    "segments_right": ("Segments", "Acc."),
}


def print_scores(report: Mapping[str, Any], in_full: bool = True) -> None:
    models = report["models"]
    names = [model["model"] for model in models]
    print(
        f"{counted(report['pictures'], 'picture')}, {counted(report['figures'], 'labelled figure')} "
        f"({report['difficult']:,} difficult). Per cent, with 95% intervals over pictures."
    )
    _print_table(
        ["", *names, *(f"Change to {name}" for name in names[1:])],
        [
            [
                title,
                *(_cell(m["measures"].get(key)) for m in models),
                *(_cell(m["difference"].get(key), "+") for m in models[1:]),
            ]
            for key, title in TITLES.items()
            if any(key in model["measures"] for model in models)
        ],
    )
    if in_full:
        _print_table(
            ["Joint (PCK)", "Labelled", *names],
            [
                [joint, f"{first['count']:,}", *(_cell(model["joints"][joint]) for model in models)]
                for joint, first in models[0]["joints"].items()
            ],
        )
        for column in models[0]["by"]:
            _print_groups(column, names, [model["by"][column] for model in models])
    if left_out := report["left_out"]:
        print(f"\n{counted(len(left_out), 'picture')} left out:")
        for file, reason in list(left_out.items())[:10]:
            print(printable(f"  {file}: {reason}"))
        if len(left_out) > 10:
            print(f"  and {len(left_out) - 10:,} more, which --json lists")
    if any(name.startswith("collection ") for name in names):
        print("\nThe database holds no unsure figures, so its AP is lower than that of its model.")


def _print_groups(column: str, names: Sequence[str], tables: Sequence[Mapping[str, Any]]) -> None:
    keys = [key for key in _COUNTED if any(key in row for row in tables[0].values())]
    suffixes = [f" {name}" if len(names) > 1 else "" for name in names]
    _print_table(
        [column, *(_COUNTED[key][0] for key in keys), *(_COUNTED[key][1] + end for key in keys for end in suffixes)],
        [
            [
                group,
                *(f"{row[key]['count'] if key in row else 0:,}" for key in keys),
                *(_cell(table[group].get(key)) for key in keys for table in tables),
            ]
            for group, row in tables[0].items()
        ],
    )


def _cell(measure: Mapping[str, Any] | None, sign: str = "") -> str:
    if measure is None:
        return "-"
    low, high = measure["interval"] or (0, 0)
    # One picture, or one outcome throughout, gives an interval of no width, which would claim too much.
    interval = f" ({100 * low:{sign}.1f} to {100 * high:{sign}.1f})" if high - low > 1e-6 else ""
    return f"{100 * measure['value']:{sign}5.1f}{interval}"


def _print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if rows:
        lines = [[printable(cell) for cell in row] for row in (header, *rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        print("", *("   ".join(map(str.ljust, line, widths)).rstrip() for line in lines), sep="\n")
