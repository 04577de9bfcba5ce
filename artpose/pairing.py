"""Giving skeletons that were made elsewhere a model's body parts, as the first paper gives OpenPose's DensePose's."""

from dataclasses import fields, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from artpose.assembly import assemble, enlargements
from artpose.figures import Figures
from artpose.models import Model, Sightings
from artpose.overlap import overlaps
from artpose.pictures import Picture
from artpose.skeleton import ALL_JOINTS, JOINTS, Floats

LEAST_SHARE = 0.5
"""Of a skeleton's joints that must lie on a body for it to be that body's."""


def with_parts(model: Model, picture: Picture, skeletons: Figures) -> Figures:
    """The same figures, with masks, segments and embeddings for those that lie on a body which the model finds."""
    seen = model.look([picture.rgb])
    if seen.parts is None or seen.windows is None or not len(seen.boxes) or not len(skeletons):
        return skeletons
    scale = enlargements([picture])[0]
    points = skeletons.keypoints / np.append(scale[:2], 1)
    shares = _shares_on_bodies(points[:, : len(JOINTS), :2], seen)
    # Where bodies overlap, a skeleton may lie wholly on several.
    merit = (shares + np.nan_to_num(overlaps(skeletons.boxes / scale, seen.boxes))) * (shares >= LEAST_SHARE)
    bodies, rows = linear_sum_assignment(merit.T, maximize=True)
    bodies, rows = (each[merit[rows, bodies] > 0] for each in (bodies, rows))
    if not len(rows):
        return skeletons
    (paired,) = assemble(replace(seen[bodies], points=points[rows], joints=ALL_JOINTS), [picture])
    measured = {}
    for name in {field.name for field in fields(Figures)} - {"boxes", "scores", "keypoints"}:
        values = getattr(paired, name)
        measured[name] = np.full((len(skeletons), *values.shape[1:]), 0 if name == "masks" else np.nan, values.dtype)
        measured[name][rows] = values
    return replace(skeletons, **measured)


def _shares_on_bodies(poses: Floats, seen: Sightings) -> Floats:
    """(skeletons, bodies): the share of each skeleton's joints that lie on some part of each body, within its box."""
    assert seen.parts is not None and seen.windows is not None
    on_body = (seen.parts.argmax(1) > 0).cpu().numpy()
    places, sides = poses[:, :, None], np.array(on_body.shape[:0:-1])
    in_box = ((places >= seen.boxes[:, :2]) & (places <= seen.boxes[:, 2:])).all(3)
    cells = np.nan_to_num((places - seen.windows[:, :2]) / (seen.windows[:, 2:] - seen.windows[:, :2]) * sides)
    columns, rows = np.moveaxis(cells.clip(0, sides - 1).astype(int), 3, 0)
    hits = in_box & on_body[np.arange(len(on_body)), rows, columns]
    shares: Floats = hits.sum(1) / np.maximum(np.isfinite(poses[..., :1]).sum(1), 1)
    return shares
