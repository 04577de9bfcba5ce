"""The default model: a finder of boxes, then a reader of each box's crop, then each box's appearance."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from artpose import crops
from artpose.masks import SIDELESS
from artpose.models import joints
from artpose.models.appearance import AppearanceNet
from artpose.models.finder import Finder
from artpose.models.interface import Rgb, Runtime, Sightings
from artpose.models.names import FIGURE_FILE, FINDER_FILE, WEIGHTS
from artpose.models.nets import FigureNet
from artpose.models.runners import runner
from artpose.skeleton import COCO_JOINTS, Floats
from artpose.tensors import torch_threads


class DefaultModel:
    # A 2-megapixel JPEG then decodes at half size, and a figure a third of its height still fills a crop.
    longest_side = 700

    def __init__(self, runtime: Runtime, folder: Path = WEIGHTS) -> None:
        self.device = runtime.device
        self.batch_size = 128 if self.device == "cuda" else 8 * min(runtime.threads, 4)
        self.find = Finder(folder / FINDER_FILE, runtime)
        self.read = runner(FigureNet, folder / FIGURE_FILE, runtime, gpu_chunk=32)
        self.embed = runner(AppearanceNet, None, runtime, gpu_chunk=32)

    @torch.inference_mode()
    @torch_threads(1)
    def look(self, rgbs: Sequence[Rgb], boxes: Sequence[Floats] | None = None) -> Sightings:
        pixels = crops.on_device(rgbs, self.device)
        found = self.find(pixels) if boxes is None else [np.insert(given, 4, 1, axis=1) for given in boxes]
        pictures = np.repeat(np.arange(len(found)), [len(each) for each in found])
        scored = np.concatenate(found)
        if not len(scored):
            return Sightings(pictures, scored[:, :4], scored[:, 4], np.empty((0, len(COCO_JOINTS), 3), np.float32))
        windows = crops.windows(scored[:, :4])
        cut = crops.cut(pixels, pictures, windows)
        (maps,) = self.read([cut])
        (embeddings,) = self.embed([crops.cut(pixels, pictures, scored[:, :4])])
        heatmaps, parts = maps.split([len(COCO_JOINTS), len(SIDELESS)], 1)
        return Sightings(
            pictures,
            boxes=scored[:, :4],
            scores=scored[:, 4],
            points=joints.sure(joints.peaks(heatmaps, windows)),
            windows=windows,
            parts=parts,
            crops=cut,
            embeddings=embeddings.cpu().numpy(),
        )
