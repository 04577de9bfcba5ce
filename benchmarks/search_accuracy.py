"""How well pose search finds what it should.

python -m benchmarks.search_accuracy [MORE]

MORE figures are added to the corpus in which borrowed groups are looked for.
"""

import sys

import numpy as np

from artpose.analysis.features import paper_angles
from artpose.analysis.poses import SHOULDERS, TORSO, has, mirrored
from artpose.formats import coco
from artpose.search import Likeness, PoseIndex, groups_like, recurring_groups
from benchmarks.real_poses import DATA, natural_poses, perturbed

NEAREST = 5
JITTER = 0.02


def read(*paths):
    """Poses, the longer side of each one's box, its picture's number, and its gestures."""
    pictures = [picture for path in paths for picture in coco.read(path)]
    boxes = np.concatenate([picture.figures.boxes for picture in pictures])
    return (
        np.concatenate([picture.figures.poses for picture in pictures]),
        (boxes[:, 2:] - boxes[:, :2]).max(1),
        np.repeat(np.arange(len(pictures)), [len(picture.figures) for picture in pictures]),
        [set(fields.get("gestures") or ()) for picture in pictures for fields in picture.fields],
    )


def jittered(poses, sides, random):
    return poses + random.normal(size=poses.shape) * JITTER * sides[:, None, None]


def originals_found(data, every=1):
    """How many poses with a whole torso were disguised, and the share that found their original first."""
    poses, sides, _, _ = read(data / "natural-poses.json")
    random, index = np.random.default_rng(8), PoseIndex.of(poses)
    rows = np.flatnonzero(has(poses, *TORSO))[::every]
    disguised = mirrored(jittered(poses[rows], sides[rows], random)) * random.uniform(0.3, 3, (len(rows), 1, 1))
    found = [index.nearest(pose, Likeness(mirror=True), limit=1)[0].figure_id for pose in disguised]
    return len(rows), np.mean(found == rows)


def gestures_shared(*paths):
    """For each method and each figure with a gesture, the share of its nearest from other pictures that have it too.

    A figure that shows too little to search for scores 0.
    """
    poses, _, pictures, gestures = read(*paths)
    marked = np.array([bool(own) for own in gestures])
    poses, pictures, gestures = poses[marked], pictures[marked], [own for own in gestures if own]
    shares = np.array([[bool(own & other) for other in gestures] for own in gestures])
    elsewhere, index, angles = pictures[:, None] != pictures, PoseIndex.of(poses), paper_angles(poses)

    def score(squares):
        squares = np.where(elsewhere, squares, np.inf)
        nearest = np.argsort(squares, kind="stable")[:, :NEAREST]
        return np.take_along_axis(shares & np.isfinite(squares), nearest, 1).mean(1)

    plain, image = (index.squares(each, Likeness()) for each in (poses, mirrored(poses)))
    return {
        "chance": (shares & elsewhere).sum(1) / elsewhere.sum(1),
        "paper": score(((angles[:, None] - angles) ** 2).sum(2)),
        "artpose": score(plain),
        "--mirror": score(np.minimum(plain, image)),
        "--upper": score(index.squares(poses, Likeness(upper=True))),
    }


def borrowings_found(data, count=100, more=0):
    """Two neighbours of a painting are copied into another, half of them reversed, all scaled and jittered.

    `more` perturbed poses, three to a picture, make the corpus larger.
    """
    poses, sides, pictures, _ = read(*sorted((data / "gestures").glob("*.json")))
    random = np.random.default_rng(8)
    whole = np.flatnonzero(has(poses, *TORSO, "left_elbow", "right_elbow"))
    pairs = np.column_stack([whole[:-1], whole[1:]])[np.diff(pictures[whole]) == 0]
    pairs = random.permutation(pairs[np.unique(pictures[pairs[:, 0]], return_index=True)[1]])[:count]
    copies = mirrored(jittered(poses[pairs.ravel()], sides[pairs.ravel()], random), np.arange(pairs.size) % 4 < 2)
    copies = copies * np.repeat(random.uniform(0.5, 2, len(pairs)), 2)[:, None, None]
    new = pictures.max() + 1 + np.arange(len(pairs))
    crowd = perturbed(natural_poses(data)[has(natural_poses(data), *SHOULDERS)], more, random)
    crowd += random.uniform(0, [600, 150], (more, 1, 2))
    artworks = np.concatenate([pictures, np.repeat(new, 2), new[-1] + 1 + np.arange(more) // 3])
    index = PoseIndex.of(np.concatenate([poses, copies, crowd]), artworks=artworks)
    planted = set(zip(pictures[pairs[:, 0]].tolist(), new.tolist(), strict=True))
    first = [groups_like(index, copy, mirror=True)[:1] for copy in new]
    everywhere = [group[:2] for group in recurring_groups(index, mirror=True)]
    return {
        "planted": len(planted),
        "first for their picture": sum((group[1], group[0]) in planted for groups in first for group in groups),
        "found in the whole corpus": len(planted & set(everywhere)),
        "other pairs found": len(set(everywhere) - planted),
        "planted among the first hundred": len(planted & set(everywhere[:100])),
    }


def main(data, more):
    count, share = originals_found(data)
    print(f"{count:,} disguised poses: {share:.1%} find their original first")
    for names in (["train.json"], ["valid.json"], ["train.json", "valid.json"]):
        scores = gestures_shared(*(data / "gestures" / name for name in names))
        gain = scores["artpose"] - scores["paper"]
        print(
            f"{' + '.join(names)}, {len(gain):,} figures:",
            ", ".join(f"{method} {own.mean():.1%}" for method, own in scores.items()),
            f"(artpose less paper: {gain.mean():.1%} ± {1.96 * gain.std() / len(gain) ** 0.5:.1%})",
        )
    found = borrowings_found(data, more=more)
    print("Borrowed groups:", ", ".join(f"{count:,} {name}" for name, count in found.items()))


if __name__ == "__main__":
    main(DATA, int(sys.argv[1]) if sys.argv[1:] else 0)
