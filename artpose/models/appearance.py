"""The appearance embedding that is stored with each figure."""

import torch
from torch import Tensor, nn

from artpose.models.backbone import Backbone


def pool(tokens: Tensor) -> Tensor:
    """The backbone's (n, 1 + patches, WIDTH) tokens -> (n, 2 * WIDTH): the class token, then the mean patch token."""
    return torch.cat([tokens[:, 0], tokens[:, 1:].mean(1)], 1)


class AppearanceNet(nn.Module):
    """(n, 3, 224, 224) crops from 0 to 1 -> (n, d) embeddings, by the unadapted backbone."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = Backbone()

    def forward(self, rgb: Tensor) -> Tensor:
        return pool(self.backbone(rgb))
