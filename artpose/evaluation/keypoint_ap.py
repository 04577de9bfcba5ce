"""COCO's keypoint average precision, by pycocotools."""

import contextlib
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from artpose.evaluation.truth import Truth
from artpose.figures import Figures
from artpose.skeleton import COCO_JOINTS, JOINT

_COCO = [JOINT[joint] for joint in COCO_JOINTS]
_NOWHERE = -1e6
"""Where an absent joint is put, since COCO's results cannot leave one out."""


def keypoint_precisions(truths: Sequence[Truth], found: Sequence[Figures]) -> tuple[float, float]:
    """AP over keypoint similarities from 0.5 to 0.95, and at 0.5, on the pictures that have labelled joints.

    Figures without labelled joints are ignored, as pycocotools does. Both are NaN if no figure has any.
    """
    pictures = [index for index, truth in enumerate(truths) if truth.placed[~truth.crowd][:, _COCO].any()]
    if not pictures:
        return np.nan, np.nan
    labels, results = [], []
    for index in pictures:
        truth = truths[index]
        labels += [
            entry | {"iscrowd": int(crowd), "area": float(fields.get("area") or entry["area"])}
            for entry, crowd, fields in zip(_entries(truth.figures, index), truth.crowd, truth.fields, strict=True)
        ]
        results += _entries(found[index], index)
    with contextlib.redirect_stdout(io.StringIO()):
        evaluation = COCOeval(_indexed(pictures, labels), _indexed(pictures, results), "keypoints")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return float(evaluation.stats[0]), float(evaluation.stats[1])


def _entries(figures: Figures, picture: int) -> list[dict[str, Any]]:
    places = figures.keypoints[:, _COCO, :2].astype(float)
    seen = np.isfinite(places[..., :1])
    points = np.concatenate([np.where(seen, places, _NOWHERE), 2 * seen], 2)
    return [
        {
            "image_id": picture,
            "category_id": 1,
            "bbox": [x1, y1, x2 - x1, y2 - y1],
            "area": (x2 - x1) * (y2 - y1),
            "score": score,
            "keypoints": own.ravel().tolist(),
            "num_keypoints": int(np.count_nonzero(own[:, 2])),
        }
        for (x1, y1, x2, y2), score, own in zip(figures.boxes.tolist(), figures.scores.tolist(), points, strict=True)
    ]


def _indexed(pictures: list[int], entries: list[dict[str, Any]]) -> Any:
    index = COCO()
    index.dataset = {
        "images": [{"id": picture} for picture in pictures],
        "categories": [{"id": 1}],
        "annotations": [entry | {"id": number} for number, entry in enumerate(entries, 1)],
    }
    index.createIndex()
    return index
