"""Pictures of any sizes in one array on the device, so that a batch of views is a few tensor operations."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from artpose.crops import CROP_SIZE, OUTSIDE
from artpose.evaluation.part_maps import UNLABELLED
from artpose.skeleton import Floats
from artpose.tensors import upload
from artpose.training import geometry
from artpose.training.examples import Example

LEVELS = 3
"""Each picture is kept at up to this many sizes, each half the last, since interpolation alone would alias."""


class Atlas:
    def __init__(self, examples: Sequence[Example], device: str) -> None:
        self.device = device
        self.sizes = np.array([example.size for example in examples]).reshape(-1, 2)
        self._depths = np.clip(np.ceil(np.log2(self.sizes.max(1, keepdims=True) / 300)), 0, LEVELS - 1).astype(int)
        self._sizes = np.ceil(self.sizes[:, None] / 2 ** np.arange(LEVELS)[:, None]).astype(int)
        counts = self._sizes.prod(2) * (np.arange(LEVELS) <= self._depths)
        self._starts = (counts.cumsum() - counts.ravel()).reshape(counts.shape)
        # A pixel is one number, so that it is one look-up: red, green, blue and the part.
        self._pixels = torch.empty(int(counts.sum()), dtype=torch.int32)
        with ThreadPoolExecutor(torch.get_num_threads()) as threads:
            list(threads.map(self._store, range(len(examples)), examples))
        self._pixels = self._pixels.to(device)
        self._outside = self.tensor(np.array(OUTSIDE, float)).view(3, 1, 1)

    def tensor(self, array: NDArray[np.generic]) -> Tensor:
        """An array on the atlas's device, in float32 if it is of floats."""
        return upload(array.astype(np.float32) if array.dtype.kind == "f" else array, self.device)

    def views(self, pictures: NDArray[np.integer], maps: Floats, frames: Floats, height: int, width: int) -> Tensor:
        """(n, 3, height, width) from 0 to 1.

        The (n, 2, 3) affine `maps` take fractions of a view's sides to the picture's pixels. What lies beyond the
        (n, 4) `frames` is not shown, as if the picture ended there.
        """
        steps = np.linalg.norm(maps[..., :2] / [width, height], axis=1).prod(1) ** 0.5
        levels = np.clip(np.floor(np.log2(steps) + 0.35), 0, self._depths[pictures, 0]).astype(int)
        x, y, shown = self._places(maps, frames, height, width)
        sizes = self._sizes[pictures, levels]
        across, down = self._columns(sizes / self.sizes[pictures])
        start, columns, rows = self._columns(np.column_stack([self._starts[pictures, levels], sizes]))
        x, y = (x * across - 0.5).clamp_(min=0), (y * down - 0.5).clamp_(min=0)
        left, top = x.long(), y.long()
        x, y = x.frac_()[..., None], y.frac_()[..., None]
        sides = [torch.minimum(left + step, columns - 1) for step in (0, 1)]
        lines = (start + torch.minimum(top + step, rows - 1) * columns for step in (0, 1))
        upper, lower = (
            self._look_up(line + sides[0])[..., :3].float().lerp_(self._look_up(line + sides[1])[..., :3].float(), x)
            for line in lines
        )
        return torch.where(shown[:, None], upper.lerp_(lower, y).permute(0, 3, 1, 2), self._outside).div_(255)

    def crops(self, pictures: NDArray[np.integer], windows: Floats) -> Tensor:
        """The `views` that the reader is given of (n, 4) windows."""
        frames = geometry.frames_of(self.sizes[pictures])
        return self.views(pictures, geometry.view_maps(windows), frames, CROP_SIZE, CROP_SIZE)

    def chunks(self, rows: NDArray[np.integer]) -> list[NDArray[np.integer]]:
        """The rows, as many at a time as a net is best given on this device."""
        size = 128 if self.device == "cuda" else 8
        return [rows[first : first + size] for first in range(0, len(rows), size)]

    def parts(self, pictures: NDArray[np.integer], maps: Floats, frames: Floats, side: int) -> Tensor:
        """(n, side, side): the part maps that go with `views`."""
        x, y, shown = self._places(maps, frames, side, side)
        start, columns = self._columns(np.column_stack([self._starts[pictures, 0], self._sizes[pictures, 0, 0]]))
        parts = self._look_up(start + (y.long() * columns + x.long()) * shown)[..., 3].long()
        return torch.where(shown | (parts == UNLABELLED), parts, 0)

    def _store(self, index: int, example: Example) -> None:
        pixels = cv2.cvtColor(example.rgb, cv2.COLOR_RGB2RGBA)
        pixels[..., 3] = UNLABELLED if example.parts is None else example.parts
        sizes = self._sizes[index, 1 : self._depths[index, 0] + 1].tolist()
        levels = [pixels, *(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA) for size in sizes)]
        flat, start = np.concatenate([level.ravel() for level in levels]).view(np.int32), self._starts[index, 0]
        self._pixels[start : start + len(flat)] = torch.from_numpy(flat)

    def _columns(self, table: NDArray[np.generic]) -> tuple[Tensor, ...]:
        return self.tensor(table)[..., None, None].unbind(1)

    def _look_up(self, places: Tensor) -> Tensor:
        return self._pixels[places][..., None].view(torch.uint8)

    def _places(self, maps: Floats, frames: Floats, height: int, width: int) -> tuple[Tensor, Tensor, Tensor]:
        u, v = ((torch.arange(count, device=self.device) + 0.5) / count for count in (width, height))
        xu, xv, x0, yu, yv, y0, x1, y1, x2, y2 = self._columns(np.hstack([maps.reshape(-1, 6), frames]))
        x, y = xu * u + (xv * v[:, None] + x0), yu * u + (yv * v[:, None] + y0)
        return x, y, (x >= x1) & (x < x2) & (y >= y1) & (y < y2)
