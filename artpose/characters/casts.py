"""Where a classifier's characters stand, and how they hold their arms."""

from dataclasses import dataclass

import numpy as np

from artpose.analysis.groups import Units, jackknife
from artpose.analysis.poses import Integers
from artpose.skeleton import ANGLES, Floats, Poses, joint_angles

ARMS = ("right_shoulder", "right_elbow", "left_shoulder", "left_elbow")
PLACES = ("left", "middle", "right")


@dataclass(frozen=True, eq=False)
class Cast:
    """The n figures that a classifier named."""

    labels: tuple[str, ...]
    figure_ids: Integers
    artworks: Integers
    choices: Integers
    """(n,): places among `labels`."""
    probabilities: Floats
    across: Floats
    """(n,): the middle of each box, from 0 at the picture's left edge to 1 at its right; NaN if that is not known."""
    poses: Poses

    def places(self) -> Integers:
        """(k, 5): for each label its figures, its artworks, and its figures in each third of the picture."""
        counts = []
        for label in range(len(self.labels)):
            own = self.choices == label
            thirds = np.histogram(self.across[own], len(PLACES), (0, 1))[0]
            counts.append([own.sum(), len(np.unique(self.artworks[own])), *thirds])
        return np.array(counts)

    def arms(self) -> Floats:
        """(k, 4, 3): how far each of `ARMS` is opened, in degrees, with the ends of its 95% interval.

        The sign is dropped, since it turns with the way that a figure faces.
        """
        angles = np.abs(joint_angles(self.poses))[:, [list(ANGLES).index(name) for name in ARMS]]
        units = Units.of(self.choices, self.artworks, len(self.labels))
        means = [jackknife(angle[:, np.newaxis], units) for angle in angles.T]
        return np.stack(
            [mean.values + np.c_[np.zeros(len(self.labels)), -mean.margins, mean.margins] for mean in means], 1
        ).clip(0, 180)

    def surest(self, label: int, count: int) -> list[int]:
        """The ids of a label's likeliest figures, one from each artwork."""
        own = np.flatnonzero(self.choices == label)
        own = own[np.argsort(-self.probabilities[own], kind="stable")]
        firsts = np.sort(np.unique(self.artworks[own], return_index=True)[1])
        return [int(figure_id) for figure_id in self.figure_ids[own[firsts[:count]]]]
