"""What speed costs in accuracy."""

from pathlib import Path

import numpy as np

from artpose.evaluation.measures import Measures
from artpose.evaluation.tally import Found, tally
from artpose.evaluation.truth import read_truth
from artpose.pipeline import Pipeline


def compare(paintings: Path, fast: Pipeline, plain: Pipeline) -> None:
    truths = read_truth(paintings / "labels.json")
    files = [paintings / "images" / truth.file for truth in truths]

    def measured(pipeline: Pipeline) -> dict:
        found = [Found(r.figures, r.figures, np.array([r.width, r.height])) for r in pipeline.analyse_files(files)]
        return Measures(truths, list(map(tally, found, truths))).overall()

    ours, exact = measured(fast), measured(plain)
    print(f"\naccuracy on {len(files)} pictures\n  {'':28}{'fast':>8}{'float32':>10}{'difference':>12}")
    for name in ("box_f1", "joints_right", "outside_joints_given"):
        values = (100 * measure.value for measure in (ours[name], exact[name], ours[name] - exact[name]))
        print("  {:28}{:8.1f}{:10.1f}{:+12.1f}".format(name.replace("_", " "), *values), flush=True)
