"""How well methods do on artworks that they were not taught with."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from artpose.characters import metrics
from artpose.characters.calibration import Integers
from artpose.characters.classifier import NONE, Gate
from artpose.characters.folds import folds
from artpose.characters.material import Material
from artpose.characters.recipe import Method
from artpose.characters.rejection import Background, fit_gate
from artpose.characters.teacher import Teacher
from artpose.skeleton import Floats


@dataclass(frozen=True, eq=False)
class Trial:
    """One method's answers for one fold."""

    method: Method
    learner: str | None
    rows: Integers
    probabilities: Floats
    details: dict[str, Any]


def gate_of(teacher: Teacher) -> tuple[Gate | None, NDArray[np.bool_]]:
    """The gate that all methods share, and the rows that it lets through when their artwork is held out."""
    material = teacher.material
    if teacher.recipe.exhaustive:
        return None, np.ones(len(material.targets), bool)
    return fit_gate(material.embeddings, material.targets != NONE, material.artworks, Background.load())


def splits(material: Material, count: int, seed: int = 0) -> list[tuple[Integers, Integers]]:
    """The rows to learn from and to test in each fold. They depend on the labelled boxes alone."""
    boxes = np.flatnonzero(material.usable() & ~material.is_found)
    held_out = (boxes[held] for _, held in folds(material.targets[boxes], material.artworks[boxes], count, seed))
    masks = [np.isin(material.artworks, material.artworks[held]) for held in held_out]
    return [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in masks]


def trials(teacher: Teacher, methods: Sequence[Method], learn: Integers, test: Material, held: Integers) -> list[Trial]:
    """Teach each method that applies with the teacher's rows `learn`, and ask it about the rows `held` of `test`."""
    results = []
    for method in methods:
        rows = held[test.usable(method.region)[held]]
        for learner, taught in ({} if teacher.obstacle(method) else teacher.teach(method, learn)).items():
            probabilities = teacher.probabilities(method, taught, test, rows)
            results.append(Trial(method, learner, rows, probabilities, taught.details))
    return results


def _usual_folds(teacher: Teacher, methods: Sequence[Method]) -> int:
    """The paper's methods are slow. For a small set, the default can afford to leave nothing to a split's luck.

    Not so where it learns the labels' frequencies, which always lean away from a single artwork that is held out.
    """
    if any(method.name != "default" for method in methods):
        return 5
    artworks = len(np.unique(teacher.material.artworks[teacher.material.usable()]))
    return artworks if artworks <= 50 and not teacher.recipe.exhaustive else 10


def cross_validate(
    teacher: Teacher, methods: Sequence[Method], count: int | None = None, seed: int = 0
) -> dict[str, Any]:
    material, results = teacher.material, []
    count = count or _usual_folds(teacher, methods)
    for number, (learn, held) in enumerate(pairs := splits(material, count, seed), 1):
        teacher.tell(f"Fold {number} of {len(pairs)}")
        results += trials(teacher, methods, learn, material, held)
    return {"folds": len(pairs), **summarise(teacher, methods, results, material, gate_of(teacher)[1])}


def test_on(teacher: Teacher, methods: Sequence[Method], test: Material) -> dict[str, Any]:
    """Teach with all of the teacher's material, and test on other material that has the same `labels`."""
    results = trials(teacher, methods, np.arange(len(teacher.material.targets)), test, np.arange(len(test.targets)))
    gate, _ = gate_of(teacher)
    named = gate.chances(test.embeddings) > 0 if gate else np.ones(len(test.targets), bool)
    return {"folds": None, **summarise(teacher, methods, results, test, named)}


def summarise(
    teacher: Teacher, methods: Sequence[Method], results: Iterable[Trial], test: Material, named: NDArray[np.bool_]
) -> dict[str, Any]:
    """The first method's measures, and under `methods` those of every method and learner."""
    grouped: dict[Method, dict[str | None, list[Trial]]] = defaultdict(lambda: defaultdict(list))
    for trial in results:
        grouped[trial.method][trial.learner].append(trial)
    rows: list[dict[str, Any]] = []
    for method in methods:
        heading = {"method": method.name, "region": method.region}
        rows += [heading | {"learner": name} | _row(own, test, named) for name, own in grouped[method].items()]
        if obstacle := teacher.obstacle(method):
            rows.append(heading | {"learner": None, "not_applicable": obstacle})
    labelled, others = test.usable() & ~test.is_found, (test.targets == NONE) & ~test.is_found
    return {
        **rows[0],
        "labels": test.labels,
        "labelled": int(labelled.sum()),
        "artworks": len(np.unique(test.artworks[labelled])),
        "named": None if teacher.recipe.exhaustive else float(named[labelled].mean()),
        "start": teacher.recipe.start(methods),
        "others_named": float(named[others].mean()) if others.any() else None,
        "missed": test.missed,
        "notes": test.notes,
        "methods": rows,
    }


def _row(results: list[Trial], test: Material, named: NDArray[np.bool_]) -> dict[str, Any]:
    rows = np.concatenate([trial.rows for trial in results])
    probabilities = np.concatenate([trial.probabilities for trial in results])
    found = test.is_found[rows]

    def measures(which: NDArray[np.bool_]) -> dict[str, Any]:
        return metrics.measures(
            test.labels, test.targets[rows[which]], probabilities[which], test.artworks[rows[which]]
        )

    row = measures(~found) | {name: [trial.details[name] for trial in results] for name in results[0].details}
    if "learner" in row:
        row["chosen"] = row.pop("learner")
    if test.missed is not None:
        right = rows[found & named[rows] & (probabilities.argmax(1) == test.targets[rows])]
        boxes = np.flatnonzero(test.usable() & ~test.is_found)
        row["found"] = measures(found) | {"named": float(named[rows[found]].mean())} if found.any() else None
        row["end_to_end"] = metrics.share(np.isin(boxes, test.boxes[right]).astype(int), test.artworks[boxes])
    return row
