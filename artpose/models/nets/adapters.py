"""Low-rank adapters, by which one frozen backbone serves several tasks from small weight files."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any, Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from artpose.errors import ArtposeError
from artpose.models.hub import DINOV2, Pretrained
from artpose.models.nets.backbone import PATCH, Affine, Backbone, Layer, transformer_layer

TAPS = (0.5, 0.75, 1)
"""The depths, as shares of the backbone's, whose tokens the heads see."""


def adapted_layer(tokens: Tensor, norms: list[Tensor], scales: list[Tensor], linears: list[list[Tensor]]) -> Tensor:
    """Apply a layer whose adapters are not merged. It takes only tensors, so one compilation serves all layers.

    Each of the four `linears` is a frozen weight, the `up` and `down` of its update, and a bias.
    """
    updated = [[frozen + up @ down, bias] for frozen, up, down, bias in linears]
    return transformer_layer(tokens, norms, scales, updated)


class LowRank(nn.Module):
    """The update `up @ down` to a linear map's weight, and a bias to replace its own."""

    def __init__(self, linear: Affine, rank: int) -> None:
        super().__init__()
        outputs, inputs = linear.weight.shape
        self.bias = nn.Parameter(linear.bias.clone())
        self.down = nn.Parameter(torch.randn(rank, inputs) * inputs**-0.5)
        self.up = nn.Parameter(torch.zeros(outputs, rank))

    @torch.no_grad()
    def merge_into(self, linear: Affine) -> None:
        linear.weight.add_(self.up @ self.down)
        linear.bias.copy_(self.bias)


class LayerAdapter(nn.Module):
    """All that is trained of one transformer layer."""

    def __init__(self, layer: Layer, rank: int) -> None:
        super().__init__()
        self.qkv = LowRank(layer.qkv, rank)
        self.proj = LowRank(layer.proj, rank)
        self.fc1 = LowRank(layer.fc1, rank)
        self.fc2 = LowRank(layer.fc2, rank)
        self.norm1 = deepcopy(layer.norm1).requires_grad_()
        self.norm2 = deepcopy(layer.norm2).requires_grad_()

    def forward(self, tokens: Tensor, layer: Layer, function: Callable[..., Tensor]) -> Tensor:
        norms = [self.norm1.weight, self.norm1.bias, self.norm2.weight, self.norm2.bias]
        linears = [[linear.weight, update.up, update.down, update.bias] for update, linear in self._updates(layer)]
        return function(tokens, norms, [layer.scale1, layer.scale2], linears)

    def merge_into(self, layer: Layer) -> None:
        layer.norm1.load_state_dict(self.norm1.state_dict())
        layer.norm2.load_state_dict(self.norm2.state_dict())
        for update, linear in self._updates(layer):
            update.merge_into(linear)

    def _updates(self, layer: Layer) -> list[tuple[LowRank, Affine]]:
        return list(zip((self.qkv, self.proj, self.fc1, self.fc2), layer.linears, strict=True))


class AdaptedBackbone(nn.Module):
    """Map (n, 3, h, w) RGB from 0 to 1 to (n, features, h / PATCH, w / PATCH)."""

    def __init__(self, rank: int, pretrained: Pretrained) -> None:
        super().__init__()
        self.frozen = Backbone(pretrained)
        self.features = self.frozen.width * len(TAPS)
        self.blocks: Any = nn.ModuleList(LayerAdapter(layer, rank) for layer in self.frozen.layers)
        self.norms = nn.ModuleList(nn.LayerNorm(self.frozen.width) for _ in TAPS)
        self.layer_function: Callable[..., Tensor] = adapted_layer
        self._tapped_depths = [round(share * len(self.blocks)) - 1 for share in TAPS]

    def merge(self) -> None:
        for adapter, layer in zip(self.blocks, self.frozen.layers, strict=False):
            adapter.merge_into(layer)
        self.blocks = nn.ModuleList()

    def forward(self, rgb: Tensor) -> Tensor:
        tokens = self.frozen.embed(rgb)
        taps: list[Tensor] = []
        for depth, layer in enumerate(self.frozen.layers):
            tokens = self.blocks[depth](tokens, layer, self.layer_function) if self.blocks else layer(tokens)
            if depth in self._tapped_depths:
                norm = self.norms[len(taps)]
                taps.append(norm(tokens))
        rows = rgb.shape[2] // PATCH
        columns = rgb.shape[3] // PATCH
        # A compiled net has padding after the patches.
        patches = torch.cat(taps, 2)[:, 1 : 1 + rows * columns]
        return patches.reshape(-1, rows, columns, self.features).permute(0, 3, 1, 2)


class AdaptedNet(nn.Module):
    """A head on an adapted backbone. Its file holds only what is trained."""

    def __init__(self, rank: int, pretrained: Pretrained = DINOV2) -> None:
        super().__init__()
        self.backbone = AdaptedBackbone(rank, pretrained)

    @classmethod
    def load(cls, file: Path, pretrained: Pretrained = DINOV2) -> Self:
        """Load the net, ready to be trained further."""
        try:
            trained = load_file(file)
            net = cls(len(trained["backbone.blocks.0.qkv.down"]), pretrained)
            net.take(trained)
        except (SafetensorError, KeyError, RuntimeError) as error:
            raise ArtposeError(
                f"{file} does not hold the weights of a {cls.__name__}. Name a folder that `artpose train` wrote."
            ) from error
        return net

    @classmethod
    def for_inference(cls, file: Path, *others: Path) -> Self:
        """Load the net and merge its adapters. `others` are for subclasses that have several files."""
        return cls.load(file).merged()

    def trained(self) -> dict[str, Tensor]:
        """Return the weights that training changes: all but the frozen backbone's."""
        return self._state(frozen=False)

    def take(self, trained: dict[str, Tensor]) -> None:
        """Load weights that `trained` returned."""
        self.load_state_dict(self._state(frozen=True) | trained)

    def save(self, file: Path) -> None:
        halved = {key: value.half() if value.is_floating_point() else value for key, value in self.trained().items()}
        save_file({key: value.cpu().contiguous() for key, value in halved.items()}, file)

    def merged(self) -> Self:
        """Merge the adapters into the backbone, in place. The net is faster then, but cannot be trained or saved."""
        self.backbone.merge()
        return self.eval().requires_grad_(False)

    def _state(self, frozen: bool) -> dict[str, Tensor]:
        return {key: value for key, value in self.state_dict().items() if key.startswith("backbone.frozen.") == frozen}


def build(net: type[nn.Module], weights: Sequence[Path]) -> nn.Module:
    """Return a net in float32, ready for inference. Only an `AdaptedNet` has `weights` of its own."""
    if issubclass(net, AdaptedNet):
        return net.for_inference(*weights)
    return net().eval()
