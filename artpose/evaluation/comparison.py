"""Models side by side on the same labelled pictures, as plain data."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from artpose.errors import ArtposeError, PictureError
from artpose.evaluation.groups import Group, groups
from artpose.evaluation.keypoint_ap import keypoint_precisions
from artpose.evaluation.measures import Measure, Measures
from artpose.evaluation.tally import Found, tally
from artpose.evaluation.truth import Truth


def compare(
    truths: Sequence[Truth], results: Mapping[str, Sequence[Found | PictureError]], by: Sequence[str] = ()
) -> dict[str, Any]:
    """The document that docs/evaluation.md describes. A picture that any model could not read is left out for all."""
    errors = {i: each for own in results.values() for i, each in enumerate(own) if isinstance(each, PictureError)}
    left_out = {truths[index].file: str(error) for index, error in sorted(errors.items())}
    if len(errors) == len(truths):
        example = "".join(f" The first is {file} ({reason})." for file, reason in list(left_out.items())[:1])
        raise ArtposeError(f"None of the {len(truths)} labelled pictures can be scored.{example}")
    truths = [truth for index, truth in enumerate(truths) if index not in errors]
    grouped = {column: groups(truths, column) for column in by}
    models: list[dict[str, Any]] = []
    first: dict[str, Measure] = {}
    for name, own in results.items():
        found = [each for index, each in enumerate(own) if index not in errors and isinstance(each, Found)]
        measures = Measures(truths, [tally(each, truth) for each, truth in zip(found, truths, strict=True)])
        ap, ap50 = keypoint_precisions(truths, [each.candidates for each in found])
        overall = measures.overall() | {
            "keypoint_ap": Measure(np.array([ap])),
            "keypoint_ap50": Measure(np.array([ap50])),
        }
        models.append(
            {
                "model": name,
                "measures": _plain(overall),
                "difference": _plain({key: overall[key] - first[key] for key in first}),
                "joints": _plain(measures.by_joint()),
                "by": {column: _by_group(measures, members) for column, members in grouped.items()},
            }
        )
        first = first or overall
    return {
        "pictures": len(truths),
        "figures": sum(len(truth.figures) for truth in truths),
        "difficult": int(sum(truth.crowd.sum() for truth in truths)),
        "left_out": left_out,
        "models": models,
    }


def _by_group(measures: Measures, members: Mapping[str, Group]) -> dict[str, Any]:
    rows = {name: _plain(measures.of_group(group.figures, group.pictures)) for name, group in members.items()}
    return {name: row for name, row in rows.items() if row}


def _plain(measures: Mapping[str, Measure]) -> dict[str, Any]:
    return {
        name: {"value": measure.value, "interval": measure.interval, "count": measure.count}
        for name, measure in measures.items()
        if measure.value is not None
    }
