"""Train the scout on the features of the finder, which stays as it is. recipes/README.md has the command."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import cv2
import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional

from artpose import crops
from artpose.models.interface import Rgb, Runtime
from artpose.models.nets import scout
from artpose.models.nets.backbone import PATCH
from artpose.models.runners import runner
from artpose.pictures import decode
from artpose.skeleton import Floats

GRID = 24
SIDE = GRID * PATCH
FEATURE_STEP = 1 / 20
"""Features are held as signed bytes in steps of this, so that 10,000 views take 6.6 GB."""
BATCH = 16


@dataclass(frozen=True, eq=False)
class Scene:
    """A picture and its k figures."""

    rgb: Rgb
    boxes: Floats
    """(k, 4): x1, y1, x2, y2."""
    quarter_turns: Floats
    """(k,): 0 for an upright figure, and 2 for one that is upside down."""
    doubtful: Floats
    """(k,): 1 for a figure that counts neither for nor against."""

    def resized(self, width: float, height: float) -> Self:
        size = (max(round(width), 2), max(round(height), 2))
        scale = np.divide(size, self.rgb.shape[1::-1])
        interpolation = cv2.INTER_AREA if scale.max() < 1 else cv2.INTER_LINEAR
        rgb = cv2.resize(self.rgb, size, interpolation=interpolation)
        return replace(self, rgb=rgb, boxes=self.boxes * np.tile(scale, 2))

    def scaled(self, factor: float) -> Self:
        height, width = self.rgb.shape[:2]
        return self.resized(factor * width, factor * height)

    def cropped(self, region: Floats) -> Self:
        """Keep a region. A figure that loses half of its box becomes doubtful."""
        height, width = self.rgb.shape[:2]
        x1, y1 = np.clip(region[:2], 0, [width - 2, height - 2]).astype(int)
        x2, y2 = np.clip(region[2:], [x1 + 2, y1 + 2], [width, height]).astype(int)
        boxes = self.boxes.clip([x1, y1] * 2, [x2, y2] * 2) - [x1, y1, x1, y1]
        doubtful = np.maximum(self.doubtful, _areas(boxes) < _areas(self.boxes) / 2)
        shown = _areas(boxes) > 0
        return type(self)(self.rgb[y1:y2, x1:x2], boxes[shown], self.quarter_turns[shown], doubtful[shown])

    def turned(self, quarter_turns: int) -> Self:
        scene = self
        for _ in range(quarter_turns):
            width = scene.rgb.shape[1]
            x1, y1, x2, y2 = scene.boxes.T
            boxes = np.column_stack([y1, width - x2, y2, width - x1])
            rgb = np.ascontiguousarray(np.rot90(scene.rgb))
            scene = replace(scene, rgb=rgb, boxes=boxes, quarter_turns=(scene.quarter_turns + 1) % 4)
        return scene

    def with_inset(self, inset: Self, random: np.random.Generator, feathered: bool) -> Self:
        """Paste another scene at a random place. Figures that it covers become doubtful."""
        inset = inset.cropped(np.array([0, 0, *self.rgb.shape[1::-1]]))
        height, width = inset.rgb.shape[:2]
        x = random.integers(self.rgb.shape[1] - width + 1)
        y = random.integers(self.rgb.shape[0] - height + 1)
        opacity = np.outer(_fade(height), _fade(width))[..., None] if feathered else 1
        rgb = self.rgb.copy()
        under = rgb[y : y + height, x : x + width]
        under[:] = opacity * inset.rgb + (1 - opacity) * under
        covered = _areas(self.boxes.clip([x, y] * 2, [x + width, y + height] * 2)) > 0.4 * _areas(self.boxes)
        return type(self)(
            rgb,
            np.vstack([self.boxes, inset.boxes + np.array([x, y, x, y])]),
            np.concatenate([self.quarter_turns, inset.quarter_turns]),
            np.concatenate([np.maximum(self.doubtful, covered), inset.doubtful]),
        )


def _areas(boxes: Floats) -> Floats:
    areas: Floats = (boxes[:, 2:] - boxes[:, :2]).prod(1)
    return areas


def _fade(length: int) -> Floats:
    """Return opacities that fall to 0 over the outer sixth at each end."""
    places = (np.arange(length) + 0.5) / length
    return np.interp(places, [0, 1 / 6, 5 / 6, 1], [0, 1, 1, 0])


def read_scenes(labels_file: Path) -> list[Scene]:
    """Read a COCO file of boxes whose pictures are in `images` beside it."""
    labels = json.loads(labels_file.read_bytes())
    people = defaultdict(list)
    for person in labels["annotations"]:
        people[person["image_id"]].append(person)
    scenes = []
    for image in labels["images"]:
        own = people[image["id"]]
        boxes = np.array([person["bbox"] for person in own], float).reshape(-1, 4)
        boxes[:, 2:] += boxes[:, :2]
        doubtful = np.array([person["iscrowd"] for person in own], float)
        rgb = decode(labels_file.parent / "images" / image["file_name"]).rgb
        scenes.append(Scene(rgb, boxes, np.zeros(len(own)), doubtful))
    return scenes


class Views:
    """Random square views like those of a search: whole pictures, close-ups, collages, and figures far away."""

    def __init__(self, scenes: Sequence[Scene], seed: int) -> None:
        self._random = np.random.default_rng(seed)
        self._peopled = [scene for scene in scenes if not scene.doubtful.all()]
        self._empty = [scene for scene in scenes if not len(scene.boxes)]

    def __iter__(self) -> Iterator[Scene]:
        kinds = [self._whole, self._close_up, self._collage, self._distant_figures]
        while True:
            yield kinds[self._random.choice(len(kinds), p=[0.42, 0.18, 0.2, 0.2])]()

    def _pick(self, peopled_share: float) -> Scene:
        scenes = self._peopled if self._random.random() < peopled_share else self._empty
        return scenes[self._random.integers(len(scenes))]

    def _maybe_turned(self, scene: Scene) -> Scene:
        """Turn pictures without figures too, or a sky at the bottom would pass for a figure upside down."""
        return scene.turned(self._random.choice(4, p=[0.72, 0.02, 0.24, 0.02]))

    def _log_uniform(self, low: float, high: float) -> float:
        return float(np.exp(self._random.uniform(np.log(low), np.log(high))))

    def _square(self, scene: Scene, zoom: float) -> Scene:
        size = np.array(scene.rgb.shape[1::-1])
        # Sides that differ a little are stretched, as the finder's grids do.
        sides = np.minimum(size, 1.15 * size.min()) / zoom
        corner = (size - sides) * self._random.random(2)
        return scene.cropped(np.hstack([corner, corner + sides])).resized(SIDE, SIDE)

    def _whole(self) -> Scene:
        return self._maybe_turned(self._square(self._pick(0.5), zoom=1))

    def _close_up(self) -> Scene:
        return self._maybe_turned(self._square(self._pick(0.55), self._log_uniform(1.3, 4)))

    def _collage(self) -> Scene:
        view = self._square(self._pick(0), zoom=1)
        side = self._log_uniform(36, 200)
        for _ in range(min(round((SIDE / side) ** 2), 40)):
            scene = self._maybe_turned(self._pick(0.55))
            inset = scene.scaled(side * self._log_uniform(0.8, 1.3) / max(scene.rgb.shape))
            view = view.with_inset(inset, self._random, feathered=False)
        return view

    def _distant_figures(self) -> Scene:
        """Blend figures into a picture, and as many scraps without a figure, so that the blending tells nothing."""
        view = self._square(self._pick(0.15), self._log_uniform(1, 1.6))
        for _ in range(self._random.integers(2, 14)):
            scene = self._pick(1)
            box = scene.boxes[self._random.choice(np.flatnonzero(scene.doubtful == 0))]
            sides = np.maximum(box[2:] - box[:2], 4)
            if self._random.random() < 0.5:
                scene = self._pick(0).resized(*scene.rgb.shape[1::-1])
            inset = scene.cropped(box + 0.2 * np.hstack([-sides, sides]))
            inset = inset.scaled(self._log_uniform(scout.SMALLEST, scout.LARGEST) / sides.max())
            view = view.with_inset(self._maybe_turned(inset), self._random, feathered=True)
        return view


def targets(view: Scene) -> Floats:
    """Return (2, 3, GRID, GRID): for small and for inverted figures, each patch's label, weight and size.

    The patches at a figure's middle are positive, and those on the rest of it count neither way.
    """
    maps = np.zeros((2, 3, GRID, GRID), np.float32)
    maps[:, 1] = 1
    centres = (np.stack(np.meshgrid(np.arange(GRID), np.arange(GRID)), 2) + 0.5) * PATCH
    sizes = (view.boxes[:, 2:] - view.boxes[:, :2]).max(1)
    for index in np.argsort(-sizes):
        box = view.boxes[index]
        size = sizes[index]
        sides = box[2:] - box[:2]
        offsets = np.abs(centres - (box[:2] + box[2:]) / 2)
        middle = (offsets <= np.maximum(sides / 5, PATCH / 2)).all(2)
        whole = (offsets <= sides / 2 + PATCH / 2).all(2)
        clear = size >= scout.SMALLEST and not view.doubtful[index]
        # For each kind: whether the figure might be taken for it, and whether it surely is.
        small = (size < 1.4 * scout.LARGEST, size <= scout.LARGEST)
        inverted = (view.quarter_turns[index] == 2, size >= 2 * scout.SMALLEST)
        for (labels, weights, log_sizes), (maybe, surely) in zip(maps, (small, inverted), strict=True):
            if maybe:
                weights[whole & (labels == 0)] = 0
            if maybe and surely and clear:
                labels[middle] = 1
                weights[middle] = 2 / np.sqrt(middle.sum())
                log_sizes[middle] = np.log2(size / scout.UNIT_SIZE)
    return maps


def extract(scenes: Sequence[Scene], finder_file: Path, count: int, seed: int = 0) -> tuple[Tensor, Tensor]:
    """Run the finder's backbone over `count` views. Return their features as bytes, and their `targets`."""
    runtime = Runtime()
    backbone = runner(scout.FinderFeatures, [finder_file], runtime, gpu_chunk=BATCH)
    views = iter(Views(scenes, seed))
    features = []
    wanted = []
    for _ in range(count // BATCH):
        batch = [next(views) for _ in range(BATCH)]
        pixels = crops.on_device([view.rgb for view in batch], runtime.device)
        (output,) = backbone([crops.resized(pixels, SIDE, SIDE)])
        features.append((output / FEATURE_STEP).round().clamp(-127, 127).to("cpu", torch.int8))
        wanted += [targets(view) for view in batch]
    return torch.cat(features), torch.from_numpy(np.stack(wanted))


def loss(maps: Tensor, wanted: Tensor) -> Tensor:
    """Compare the scout's (n, 4, rows, columns) output with (n, 2, 3, rows, columns) `targets`."""
    logits, log_sizes = maps.unflatten(1, (2, 2)).unbind(2)
    labels, weights, true_sizes = wanted.unbind(2)
    presence = functional.binary_cross_entropy_with_logits(logits, labels, reduction="none")
    size = functional.smooth_l1_loss(log_sizes, true_sizes, reduction="none", beta=0.3)
    return (weights * (presence + labels * size)).sum() / len(maps)


def fit(features: Tensor, wanted: Tensor, out: Path, epochs: int = 5, seed: int = 0) -> None:
    """Train a scout on what `extract` returned, and save it."""
    torch.manual_seed(seed)
    net = scout.Scout(features.shape[1])
    optimiser = torch.optim.AdamW(net.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=epochs * (len(features) // BATCH))
    for _ in range(epochs):
        for rows in torch.randperm(len(features)).split(BATCH):
            # Dropping whole channels keeps the scout from leaning on a few, which fine-tuning may move.
            kept = torch.rand(len(rows), features.shape[1], 1, 1) > 0.15
            inputs = features[rows] * (kept * (FEATURE_STEP / 0.85))
            optimiser.zero_grad()
            loss(net(inputs), wanted[rows]).backward()
            optimiser.step()
            schedule.step()
    save_file({name: value.half() for name, value in net.state_dict().items()}, out)
