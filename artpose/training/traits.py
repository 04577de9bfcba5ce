"""Fit the heads that read traits. recipes/traits.py gathers their examples.

Every score that a later step learns from is held out by artwork: the appearance's for the networks, and the networks'
for the calibration. The networks of the folds together are the ensemble that ships.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.linalg import inv
from torch import Tensor, nn
from torch.nn import functional

from artpose.analysis.poses import Flags, Integers
from artpose.figures import Figures
from artpose.skeleton import COCO_JOINTS, JOINT, Floats, named_keypoints
from artpose.traits.features import torso_length
from artpose.traits.heads import Appearance, Heads, Networks, kernel, network_inputs, probabilities_of
from artpose.traits.names import CHOICES, FLAGS, HEADS, MIRRORED_OUTPUTS, OUTPUTS, columns
from artpose.traits.sides import put_sides_right

# Chosen by cross-validation on the training artworks.
FOLDS = 5
AXES = 256
PENALTY = 0.3
WIDTH = 128
EPOCHS = 32
BATCH = 256
RATE = 6e-3
WEIGHT_DECAY = 0.25
INPUT_DROPOUT = 0.15
DROPOUT = 0.1
SCORE_GAIN = 4
LOSS_WEIGHTS = {"gestures": 1.5, "hidden": 0.2}
_JOINTS = [JOINT[name] for name in COCO_JOINTS]


@dataclass(frozen=True, eq=False)
class Examples:
    """n figures with their labels."""

    figures: Figures
    targets: Floats
    """(n, outputs): 1, 0, or NaN where there is no label. A choice's targets sum to the weight that it is to have."""
    artworks: Integers
    """(n,): the same for all reproductions of a work."""
    is_painted: Flags
    """(n,): whether the figure is from a work of art. The traits are calibrated on these."""


def fit(examples: Examples, seed: int = 0) -> tuple[Heads, Floats]:
    """Return the heads, and the (n, outputs) probabilities that each example gets when its artwork is held out."""
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    folds = rng.permutation(examples.artworks.max() + 1)[examples.artworks] % FOLDS
    appearance, scores = fit_appearance(examples)
    with_appearance, logits = fit_networks(examples, scores, folds, rng)
    joints_only, _ = fit_networks(examples, None, folds, rng)
    return Heads(appearance, with_appearance, joints_only), probabilities_of(logits)


def fit_appearance(examples: Examples) -> tuple[Appearance, Floats]:
    """Return the kernel regression, and each example's (n, outputs) scores without its own artwork's labels."""
    is_centre = np.isfinite(examples.targets[:, columns("posture")]).any(axis=1) | examples.is_painted
    embeddings = examples.figures.embeddings.astype(np.float32)
    mean = embeddings[is_centre].mean(axis=0)
    _, axes = np.linalg.eigh(np.cov(embeddings[is_centre], rowvar=False))
    appearance = Appearance(mean, axes[:, -AXES:].astype(np.float32), np.empty(0), np.empty(0))
    centres = appearance.project(embeddings[is_centre])

    targets = np.ma.masked_invalid(examples.targets[is_centre])
    targets = SCORE_GAIN * (targets - targets.mean(axis=0)).filled(0).astype(np.float32)
    inverse = inv(kernel(centres, centres) + PENALTY * np.eye(len(centres), dtype=np.float32))
    appearance = replace(appearance, centres=centres, weights=inverse @ targets)

    scores = appearance(embeddings)
    artworks = examples.artworks[is_centre]
    for artwork in np.unique(artworks):
        rows = np.flatnonzero(artworks == artwork)
        residuals = np.linalg.solve(inverse[np.ix_(rows, rows)], appearance.weights[rows])
        scores[np.flatnonzero(is_centre)[rows]] = targets[rows] - residuals
    return appearance, scores


def fit_networks(
    examples: Examples, scores: Floats | None, folds: Integers, rng: np.random.Generator
) -> tuple[Networks, Floats]:
    """Fit a network for each fold on the other folds. Return them calibrated, and the examples' held-out logits."""
    targets = torch.tensor(np.r_[examples.targets, examples.targets[:, MIRRORED_OUTPUTS]], dtype=torch.float32)
    epochs = []
    for _ in range(EPOCHS):
        figures = examples.figures if scores is not None else _as_imported(examples, rng)
        epochs.append(torch.tensor(network_inputs(_distorted(figures, rng), scores)).flatten(0, 1))
    plain = network_inputs(examples.figures, scores)

    members = []
    logits = np.empty(examples.targets.shape, np.float32)
    for fold in np.unique(folds):
        held_out = folds == fold
        members.append(_train(epochs, targets, torch.tensor(np.flatnonzero(np.tile(~held_out, 2)))))
        logits[held_out] = Networks(*(layer[None] for layer in members[-1]))(plain[:, held_out])
    first, second, last = (np.stack(layers) for layers in zip(*members, strict=True))

    scale, shift = _calibrate(logits, examples)
    last *= scale
    last[:, -1] += shift
    return Networks(first, second, last), logits * scale + shift


def _train(epochs: list[Tensor], targets: Tensor, rows: Tensor) -> list[Floats]:
    """Return one network's layers, as `Networks` holds them, fitted on some rows of each epoch's inputs."""
    layers = [nn.Linear(epochs[0].shape[1], WIDTH), nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, len(OUTPUTS))]
    first, second, last = layers
    network = nn.Sequential(nn.Dropout(INPUT_DROPOUT), first, nn.ReLU(), nn.Dropout(DROPOUT), second, nn.ReLU(), last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    steps = len(epochs) * len(rows.split(BATCH))
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=steps, pct_start=0.1)
    for inputs in epochs:
        for batch in rows[torch.randperm(len(rows))].split(BATCH):
            optimiser.zero_grad()
            torch.autograd.backward(_loss(network(inputs[batch]), targets[batch]))
            optimiser.step()
            schedule.step()
    return [torch.vstack([layer.weight.T, layer.bias]).detach().numpy() for layer in layers]


def _loss(logits: Tensor, targets: Tensor) -> Tensor:
    is_known = targets.isfinite()
    targets = targets.nan_to_num()
    losses = [functional.cross_entropy(logits[:, columns(head)], targets[:, columns(head)]) for head in CHOICES]
    for head in FLAGS:
        own = columns(head)
        loss = functional.binary_cross_entropy_with_logits(logits[:, own], targets[:, own], is_known[:, own].float())
        losses.append(loss * len(FLAGS[head]) * LOSS_WEIGHTS[head])
    return torch.stack(losses).sum()


def _calibrate(logits: Floats, examples: Examples) -> tuple[Floats, Floats]:
    """Return each output's scale and shift: a temperature for each head, and a bias for each class."""
    targets = np.where(examples.is_painted[:, None], examples.targets, np.nan)
    targets[:, columns("hidden")] = examples.targets[:, columns("hidden")]
    head_of_output = [list(HEADS).index(head) for head, _ in OUTPUTS]
    temperatures = torch.ones(len(HEADS), requires_grad=True)
    biases = torch.zeros(len(OUTPUTS), requires_grad=True)
    optimiser = torch.optim.Adam([temperatures, biases], 0.02)
    held_out = torch.tensor(logits)
    labels = torch.tensor(targets, dtype=torch.float32)
    for _ in range(100):
        scale = temperatures[head_of_output]
        shift = (biases + biases[MIRRORED_OUTPUTS]) / 2
        optimiser.zero_grad()
        torch.autograd.backward(_loss(held_out * scale + shift, labels))
        optimiser.step()
    return scale.detach().numpy(), shift.detach().numpy()


def _distorted(figures: Figures, rng: np.random.Generator) -> Figures:
    """Stretch and tilt each figure a little, and shake its joints."""
    n = len(figures)
    stretch = np.exp(rng.normal(0, 0.06, (n, 1)))
    points = figures.keypoints[..., 0] * stretch + 1j * figures.keypoints[..., 1]
    boxes = figures.boxes.copy()
    boxes[:, ::2] *= stretch
    centres = (boxes[:, ::2] + 1j * boxes[:, 1::2]).mean(axis=1, keepdims=True)
    points = centres + (points - centres) * np.exp(1j * rng.normal(0, 0.05, (n, 1)))
    noise = rng.normal(0, 0.015, (*points.shape, 2)) * np.nan_to_num(torso_length(figures.keypoints))[:, None, None]
    noise[:, [JOINT[name] for name in COCO_JOINTS[:5]]] *= 0.3
    keypoints = np.dstack([np.dstack([points.real, points.imag]) + noise, figures.keypoints[..., 2]])
    return replace(figures, boxes=boxes, keypoints=keypoints.astype(np.float32))


def _as_imported(examples: Examples, rng: np.random.Generator) -> Figures:
    """Make the reader's poses like those of annotators and of OpenPose: sides right, and unseen joints often absent."""
    trunk = dict(zip(CHOICES["trunk"], examples.targets[:, columns("trunk")].T > 0, strict=True))
    is_front = trunk["front"] | trunk["three-quarter left"] | trunk["three-quarter right"]
    is_back = trunk["back"] & ~trunk["profile left"] & ~trunk["profile right"]
    figures = put_sides_right(examples.figures, is_front, is_back)
    points = figures.keypoints[:, _JOINTS]
    n = len(figures)

    is_absent = rng.random(points.shape[:2]) < 0.02
    is_absent |= points[..., 2] < rng.uniform(0.2, 0.8, (n, 1))
    looks_away = examples.targets[:, OUTPUTS.index(("head", "away"))] == 1
    is_absent[:, :3] |= (looks_away & (rng.random(n) < 0.8))[:, None]
    for side in ("left", "right"):
        # A head that turns to the picture's left shows its own left.
        is_turned = examples.targets[:, OUTPUTS.index(("head", "right" if side == "left" else "left"))] == 1
        is_absent[:, COCO_JOINTS.index(f"{side}_ear")] |= is_turned & (rng.random(n) < 0.7)
    # Some layouts have no eyes or ears.
    is_absent[:, 1:5] |= rng.random((n, 1)) < 0.12
    points[is_absent] = np.nan
    return replace(figures, keypoints=named_keypoints(points, COCO_JOINTS))
