"""The figure finder and the figure reader. Both take (n, 3, h, w) RGB from 0 to 1."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from artpose.masks import SIDELESS
from artpose.models.adapters import FEATURES, AdaptedNet
from artpose.skeleton import COCO_JOINTS


def _stage(convolution: nn.Conv2d | nn.ConvTranspose2d, norm: Callable[[int], nn.Module]) -> nn.Sequential:
    return nn.Sequential(convolution, norm(convolution.out_channels), nn.ReLU())


def _filter(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, size, stride, padding=size // 2, bias=False)


def _doubling(inputs: int, outputs: int) -> nn.ConvTranspose2d:
    return nn.ConvTranspose2d(inputs, outputs, 4, stride=2, padding=1, bias=False)


class FinderNet(AdaptedNet):
    """A whole picture -> (n, 5, h / 7, w / 7): for each cell a figure logit, then what `boxes.cell_boxes` reads."""

    def __init__(self, rank: int = 16) -> None:
        super().__init__(rank)
        # Batch statistics would depend on the picture's shape, and bias the boxes.
        stage = partial(_stage, norm=partial(nn.GroupNorm, 8))
        last = nn.Conv2d(96, 5, 1)
        last.bias = nn.Parameter(torch.tensor([-4.0, 0, 0, 0, 0]))
        self.out = nn.Sequential(
            *map(stage, (_filter(FEATURES, 192, 1), _filter(192, 192, 3), _doubling(192, 96), _filter(96, 96, 3))), last
        )

    def forward(self, rgb: Tensor) -> Tensor:
        cells: Tensor = self.out(self.backbone(rgb))
        return cells


class FigureNet(AdaptedNet):
    """A 224 × 224 crop -> (n, 17 + 7, 64, 64) logits: a heatmap for each of `COCO_JOINTS`, then `SIDELESS`."""

    def __init__(self, rank: int = 32) -> None:
        super().__init__(rank)
        stage = partial(_stage, norm=nn.BatchNorm2d)
        last = nn.Conv2d(64, len(COCO_JOINTS) + len(SIDELESS), 1)
        last.bias = nn.Parameter(torch.tensor([-5.0] * len(COCO_JOINTS) + [0.0] * len(SIDELESS)))
        self.up = nn.Sequential(*map(stage, (_filter(FEATURES, 256, 1), _doubling(256, 128), _doubling(128, 64))))
        self.edges = nn.Sequential(*map(stage, (_filter(3, 16, 3, stride=2), _filter(16, 16, 3))))
        self.out = nn.Sequential(stage(_filter(64 + 16, 64, 3)), last)

    def forward(self, rgb: Tensor) -> Tensor:
        outlines = self.edges(functional.interpolate(rgb, (128, 128), mode="bilinear") - 0.5)
        maps: Tensor = self.out(torch.cat([self.up(self.backbone(rgb)), outlines], 1))
        return maps
