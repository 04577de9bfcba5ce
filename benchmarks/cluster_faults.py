"""Whether ten clusters of photographed poses have the three faults of the paper's method.

python -m benchmarks.cluster_faults
"""

import numpy as np

from artpose.analysis.clusters import Hierarchy
from artpose.analysis.points import centres, nearest
from artpose.analysis.poses import TORSO, bone, has
from artpose.skeleton import JOINT
from benchmarks.real_poses import natural_poses

CLUSTERS = 10


def with_one_end_hidden(poses, random):
    """The poses that show a wrist or an ankle, and the same with one of those hidden."""
    ends = np.array([JOINT[f"{side}_{joint}"] for side in ("left", "right") for joint in ("wrist", "ankle")])
    seen = np.isfinite(poses[:, ends, 0])
    rows = np.flatnonzero(seen.any(1))
    hidden = poses[rows].copy()
    hidden[np.arange(len(rows)), ends[(seen * (1 + random.random(seen.shape))).argmax(1)[rows]]] = np.nan
    return poses[rows], hidden


def kept_when_hidden(hierarchy, poses, random):
    """The share that stays in its cluster: by `Hierarchy.assign`, and by the nearest cluster's mean."""
    before, after = with_one_end_hidden(poses, random)
    means, _ = centres(hierarchy.placed.vectors, hierarchy.tree.cut(CLUSTERS), CLUSTERS)
    assigned = [hierarchy.assign(each, CLUSTERS) for each in (before, after)]
    by_mean = [nearest(hierarchy.place(each).vectors, means)[0] for each in (before, after)]
    return np.equal(*assigned).mean(), np.equal(*by_mean).mean()


def forearms_apart(hierarchy, count):
    """Of figures whose right upper arm hangs, how well clusters tell raised forearms from lowered; 0.5 is not."""
    upper, fore = (
        bone(hierarchy.poses, *ends) for ends in (("right_shoulder", "right_elbow"), ("right_elbow", "right_wrist"))
    )
    hangs, drop = upper[:, 1] > np.abs(upper[:, 0]), fore[:, 1] / np.maximum(np.hypot(*fore.T), 1e-9)
    clusters = hierarchy.tree.cut(count)
    raised, lowered = (
        np.bincount(clusters, hangs & own, count) / (hangs & own).sum() for own in (drop < -0.7, drop > 0.7)
    )
    return np.maximum(raised, lowered).sum() / 2


def turned_among_lying(poses, method, random):
    """Of a fifth turned on either side, the share in clusters of which most spines are nearer level than upright."""
    turned = random.random(len(poses)) < 0.2
    poses = poses.copy()
    poses[turned] = poses[turned][..., ::-1] * [1, -1] * random.choice([-1, 1], (turned.sum(), 1, 1))
    clusters = Hierarchy(poses, method=method).tree.cut(CLUSTERS)
    across, down = np.abs(bone(poses, "mid_hip", "neck")).T
    return (np.bincount(clusters, across > down) / np.bincount(clusters) > 0.5)[clusters[turned]].mean()


def missing_told(poses, method, joints, count, random):
    """With joints hidden in half of the complete poses: how often a pose's cluster tells whether. 0.5 is never."""
    poses = poses[np.isfinite(poses).all((1, 2))]
    hidden = random.random(len(poses)) < 0.5
    poses[np.ix_(hidden, [index for name, index in JOINT.items() if name.endswith(joints)])] = np.nan
    clusters = Hierarchy(poses, method=method).tree.cut(count)
    share = np.bincount(clusters, hidden) / np.bincount(clusters)
    return np.maximum(share, 1 - share)[clusters].mean()


def main():
    poses = natural_poses()
    poses = poses[has(poses, *TORSO)]
    print(f"{len(poses):,} poses with a whole torso")
    for method in ("default", "paper"):
        random, hierarchy = np.random.default_rng(0), Hierarchy(poses, method=method)
        print(f"{method}:")
        print(
            "  same cluster with an end hidden: {:.1%} (by nearest mean {:.1%})".format(
                *kept_when_hidden(hierarchy, poses, random)
            )
        )
        strangers = kept_when_hidden(Hierarchy(poses[::2], method=method), poses[1::2], random)
        print("  the same, for poses that the tree was not grown on: {:.1%} ({:.1%})".format(*strangers))
        print(
            "  forearms told apart:",
            *(f"{forearms_apart(hierarchy, count):.0%} at K = {count};" for count in (10, 50, 200)),
        )
        for joints in (("ankle",), ("knee", "ankle")):
            told = [missing_told(poses, method, joints, count, np.random.default_rng(0)) for count in (10, 50)]
            print(f"  clusters tell a missing {' and '.join(joints)}: {told[0]:.0%} at K = 10; {told[1]:.0%} at K = 50")
        shares = [
            turned_among_lying(poses, method, np.random.default_rng(seed))
            for seed in range(10 if method == "default" else 2)
        ]
        print(f"  turned poses in lying clusters: {min(shares):.1%} to {max(shares):.1%} in {len(shares)} draws")


if __name__ == "__main__":
    main()
