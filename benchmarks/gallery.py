"""How near the default pipeline comes to the drawn gallery's truth: `python benchmarks/gallery.py [COUNT [FIRST]]`."""

import sys

import numpy as np

from artpose.figures import Figures
from artpose.gallery import COUNT, Work, work
from artpose.pictures import Picture
from artpose.pipeline import Pipeline
from artpose.skeleton import JOINTS, SEGMENTS, Floats


def paired(gallery: list[Work], found: list[Figures]) -> tuple[Figures, Figures]:
    """The true and the found figures, in one order, of the pictures in which the right number was found."""
    pairs = [(drawn.figures, figures) for drawn, figures in zip(gallery, found, strict=True)]
    pairs = [(true, figures[figures.boxes[:, 0].argsort()]) for true, figures in pairs if len(true) == len(figures)]
    print(f"{len(pairs)} of {len(gallery)} pictures have the right number of figures")
    return Figures.concatenate([true for true, _ in pairs]), Figures.concatenate([figures for _, figures in pairs])


def report_joints(true: Figures, found: Figures) -> None:
    misses = np.linalg.norm(found.poses - true.poses, axis=2) / (true.boxes[:, 2:] - true.boxes[:, :2]).max(1)[:, None]
    inside = np.isfinite(true.poses[..., 0])
    print(f"{(misses < 0.1).sum()} of {inside.sum()} joints lie within a tenth of the box's longer side")
    print(f"{np.isfinite(found.poses[~inside][:, 0]).sum()} of {(~inside).sum()} joints outside the picture are given")
    worst = np.nanmedian(misses, 0).argmax()
    print(f"Median miss: {np.nanmedian(misses):.1%} of that side; {np.nanmedian(misses[:, worst]):.1%} {JOINTS[worst]}")


def report_segments(title: str, errors: Floats, counted: np.ndarray) -> None:
    """`errors` is (n, 10, 2), relative. A counted segment that was not measured is a miss."""
    print(f"\n{title}: median error and share within 15%, of length and of width")
    for kind in dict.fromkeys(name.removeprefix("right_").removeprefix("left_") for name in SEGMENTS):
        some = errors[counted & [name.endswith(kind) for name in SEGMENTS]]
        medians, shares = np.nanmedian(some, 0), (np.abs(some) <= 0.15).mean(0)
        print(f"{kind:10} {medians[0]:+7.1%} {shares[0]:5.0%}   {medians[1]:+7.1%} {shares[1]:5.0%}")
    sizes = np.abs(errors[counted])
    print(f"{(sizes <= 0.15).sum()} of {sizes.size} ({(sizes <= 0.15).mean():.1%}) within 15%;", end=" ")
    print(f"median {np.nanmedian(sizes):.1%}, worst {np.nanmax(sizes):.1%}")


def report_schools(errors: Floats, counted: np.ndarray, artists: np.ndarray) -> None:
    errors = np.where(counted[..., None], errors, np.nan)
    medians = np.abs([np.nanmedian(errors[artists == name], 0) for name in set(artists)])
    print(f"Schools' medians: {(medians <= 0.15).sum()} of {medians.size} within 15%, worst {medians.max():.1%}")


def main(count: int = COUNT, first: int = 0) -> None:
    gallery = [work(number) for number in range(first, first + count)]
    figures = Pipeline().analyse([Picture(drawn.rgb, *drawn.rgb.shape[1::-1]) for drawn in gallery])
    true, found = paired(gallery, figures)
    artists = [
        drawn.artist
        for drawn, each in zip(gallery, figures, strict=True)
        if len(each) == len(drawn.figures)
        for _ in drawn.postures
    ]
    report_joints(true, found)
    for title, errors in (
        ("Pixels", found.segments / true.segments - 1),
        ("Vitruvian scale", found.vitruvian_segments / true.vitruvian_segments - 1),
    ):
        report_segments(title, errors, true.wholeness > 0)
        report_schools(errors, true.wholeness > 0, np.array(artists))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
