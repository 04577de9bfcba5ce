"""Low-rank adapters, by which one frozen backbone serves several tasks from small weight files."""

from pathlib import Path
from typing import Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.func import functional_call

from artpose.errors import ArtposeError
from artpose.models.backbone import PATCH, WIDTH, Backbone

TAPPED_LAYERS = (5, 8, 11)
FEATURES = WIDTH * len(TAPPED_LAYERS)


class LowRank(nn.Module):
    """The update `up @ down` to linear layers that share an input, and biases to replace theirs."""

    def __init__(self, linears: dict[str, nn.Linear], rank: int) -> None:
        super().__init__()
        self.names = list(linears)
        inputs = linears[self.names[0]].in_features
        self.bias = nn.Parameter(torch.cat([linear.bias for linear in linears.values()]))
        self.down = nn.Parameter(torch.randn(rank, inputs) * inputs**-0.5)
        self.up = nn.Parameter(torch.zeros(len(self.bias), rank))

    def applied_to(self, layer: nn.Module) -> dict[str, Tensor]:
        updates, biases = (whole.chunk(len(self.names)) for whole in (self.up @ self.down, self.bias))
        adapted = {}
        for name, update, bias in zip(self.names, updates, biases, strict=True):
            adapted[f"{name}.weight"] = layer.get_parameter(f"{name}.weight") + update
            adapted[f"{name}.bias"] = bias
        return adapted


class LayerAdapter(nn.Module):
    """All that is trained of one transformer layer."""

    def __init__(self, layer: nn.Module, rank: int) -> None:
        super().__init__()
        # By order, since releases of transformers differ in what they call these.
        query, key, value, output, widen, narrow = (
            {name: module} for name, module in layer.named_modules() if isinstance(module, nn.Linear)
        )
        self.qkv, self.proj = LowRank(query | key | value, rank), LowRank(output, rank)
        self.fc1, self.fc2 = LowRank(widen, rank), LowRank(narrow, rank)
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        for name in ("norm1", "norm2"):
            self.get_submodule(name).load_state_dict(layer.get_submodule(name).state_dict())

    def applied_to(self, layer: nn.Module) -> dict[str, Tensor]:
        """The parameters to put in place of the layer's own."""
        adapted: dict[str, Tensor] = {name: value for name, value in self.named_parameters() if name.startswith("norm")}
        for update in (self.qkv, self.proj, self.fc1, self.fc2):
            adapted |= update.applied_to(layer)
        return adapted


class AdaptedBackbone(nn.Module):
    """(n, 3, h, w) RGB from 0 to 1 -> (n, FEATURES, h / PATCH, w / PATCH)."""

    def __init__(self, rank: int) -> None:
        super().__init__()
        self.frozen = Backbone()
        self.blocks = nn.ModuleList(LayerAdapter(layer, rank) for layer in self.frozen.layers)
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in TAPPED_LAYERS)

    def merge(self) -> None:
        for layer, adapted in zip(self.frozen.layers, self._adapted(), strict=False):
            layer.load_state_dict(adapted, strict=False)
        self.blocks = nn.ModuleList()

    def forward(self, rgb: Tensor) -> Tensor:
        tokens, adapted = self.frozen.embed(rgb), self._adapted()
        taps: list[Tensor] = []
        for depth, layer in enumerate(self.frozen.layers):
            tokens = functional_call(layer, adapted[depth], tokens) if adapted else layer(tokens)
            if depth in TAPPED_LAYERS:
                taps.append(self.norms[len(taps)](tokens[:, 1:]))
        grid = torch.cat(taps, 2).reshape(-1, rgb.shape[2] // PATCH, rgb.shape[3] // PATCH, FEATURES)
        return grid.permute(0, 3, 1, 2)

    def _adapted(self) -> list[dict[str, Tensor]]:
        adapters = [block for block in self.blocks if isinstance(block, LayerAdapter)]
        return [adapter.applied_to(layer) for adapter, layer in zip(adapters, self.frozen.layers, strict=False)]


class AdaptedNet(nn.Module):
    """A head on an adapted backbone. Its file holds only what is trained."""

    def __init__(self, rank: int) -> None:
        super().__init__()
        self.backbone = AdaptedBackbone(rank)

    @classmethod
    def load(cls, file: Path) -> Self:
        """The net, ready to be trained further."""
        try:
            trained = load_file(file)
            net = cls(len(trained["backbone.blocks.0.qkv.down"]))
            net.load_state_dict(net._state(frozen=True) | trained)
        except (SafetensorError, KeyError, RuntimeError) as error:
            raise ArtposeError(
                f"{file} does not hold the weights of a {cls.__name__}. Name a folder that `artpose train` wrote."
            ) from error
        return net

    @classmethod
    def for_inference(cls, file: Path) -> Self:
        return cls.load(file).merged()

    def save(self, file: Path) -> None:
        trained = self._state(frozen=False)
        save_file({k: (v.half() if v.is_floating_point() else v).cpu().contiguous() for k, v in trained.items()}, file)

    def merged(self) -> Self:
        """Fold the adapters into the backbone, in place. The net is faster then, but cannot be trained or saved."""
        self.backbone.merge()
        return self.eval().requires_grad_(False)

    def _state(self, frozen: bool) -> dict[str, Tensor]:
        return {key: value for key, value in self.state_dict().items() if key.startswith("backbone.frozen.") == frozen}
