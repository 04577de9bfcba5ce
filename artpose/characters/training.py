"""From material to a classifier that can be stored."""

from typing import Any

import numpy as np

from artpose.characters.classifier import Classifier
from artpose.characters.evaluation import cross_validate, gate_of
from artpose.characters.recipe import FINE_TUNED, Method
from artpose.characters.teacher import Teacher


def train(teacher: Teacher, method: Method) -> Classifier:
    """Teach a method with all of the material. Its record holds a cross-validation, unless that means fine-tuning."""
    teacher.recipe.require_applicable(method, has_photographs=teacher.photographs is not None)
    material = teacher.material
    taught = teacher.teach(method, np.arange(len(material.targets)))[None]
    gate, named = gate_of(teacher)
    network = taught.tuned or (teacher.resnet if teacher.recipe.vggface2 and method.name != "default" else None)
    boxes = material.usable(method.region) & ~material.is_found
    record: dict[str, Any] = {
        "examples": dict(zip(material.labels, np.bincount(material.targets[boxes]).tolist(), strict=True)),
        "artworks": len(np.unique(material.artworks[boxes])),
        "named": float(named[boxes].mean()) if gate else None,
        "start": teacher.recipe.start([method]),
        **taught.details,
    }
    if method.name not in FINE_TUNED:
        record["evaluation"] = cross_validate(teacher, [method])
    weights = network.arrays() if network else {}
    return Classifier(method.name, method.region, material.labels, taught.head, gate, weights, record)
