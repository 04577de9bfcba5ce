"""Convert nets for OpenVINO, and keep them in the user's cache.

Converting takes a process of its own, so that a worker does not keep the memory.
"""

import hashlib
import inspect
import os
import pkgutil
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock
from platformdirs import user_cache_path
from torch import nn

from artpose.atomic import atomic_path
from artpose.crops import CROP_SIZE
from artpose.errors import ArtposeError
from artpose.models.cpu import attention, compilation, graphs, quantisation
from artpose.models.cpu.quiet_openvino import openvino
from artpose.models.hub import DINOV2, digest
from artpose.models.nets import adapters, backbone
from artpose.models.registry import CALIBRATION_PICTURES
from artpose.pictures import decode
from artpose.skeleton import Floats

MODEL_FILE = "net.xml"
UNUSED_DAYS = 30


def converted(net: type[nn.Module], weights: Sequence[Path], bits: int) -> Path:
    """Return the net's OpenVINO model file, which is made if the cache lacks it.

    Its linear layers are quantised to weights of `bits`, unless that is 0.
    """
    folder = user_cache_path("artpose") / "nets" / f"{net.__name__}-{_cache_key(net, weights, bits)}"
    if not folder.is_dir():
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.with_suffix(".lock")):
                if not folder.is_dir():
                    _convert_in_subprocess(net, weights, bits, folder)
                    _prune(folder.parent)
        except OSError as error:
            raise ArtposeError(
                f"The converted model cannot be written to {folder.parent} ({error.strerror}). "
                "Set XDG_CACHE_HOME to a folder with 500 MB free."
            ) from error
    with suppress(OSError):
        os.utime(folder)
    return folder / MODEL_FILE


def _prune(cache: Path) -> None:
    """Delete nets that have gone unused. Each release and each set of weights would leave its own behind."""
    for folder in cache.iterdir():
        with suppress(OSError):
            if folder.is_dir() and time.time() - folder.stat().st_mtime > UNUSED_DAYS * 24 * 3600:
                shutil.rmtree(folder)
                folder.with_suffix(".lock").unlink()


def _cache_key(net: type[nn.Module], weights: Sequence[Path], bits: int) -> str:
    """Hash all that a converted net is made from: code, weights, calibration and OpenVINO's release."""
    own_classes = [base for base in net.__mro__ if base.__module__.startswith("artpose.")]
    modules = [adapters, backbone, attention, compilation, graphs]
    code = [Path(inspect.getfile(each)) for each in [*own_classes, *modules]]  # type: ignore[arg-type]
    files = [Path(__file__), *code, *weights]
    if bits:
        files += [Path(inspect.getfile(quantisation)), CALIBRATION_PICTURES]
    made_from = f"{digest(files)} {DINOV2.identity()} {openvino.__version__} {bits}"
    return hashlib.sha256(made_from.encode()).hexdigest()[:16]


def _convert_in_subprocess(net: type[nn.Module], weights: Sequence[Path], bits: int, folder: Path) -> None:
    with atomic_path(folder) as draft:
        draft.mkdir()
        arguments = [f"{net.__module__}:{net.__qualname__}", str(bits), str(draft / MODEL_FILE), *map(str, weights)]
        # -P keeps the working directory, where the user's own files are, off the import path.
        done = subprocess.run([sys.executable, "-P", "-m", __name__, *arguments], capture_output=True, text=True)
        if done.returncode:
            last_line = done.stderr.strip().rpartition("\n")[2]
            raise ArtposeError(last_line or f"Converting {net.__name__} for OpenVINO ended with {done.returncode}.")


def _calibration_inputs() -> list[Floats]:
    """Return the inputs of (1, 3, 224, 224) on which the ranges of a net's values are measured.

    The file is a column of drawn scenes, clutter and drawn figures. Clutter alone will not do: a few of the
    backbone's channels grow huge only on plain ground such as sky.
    """
    column = decode(CALIBRATION_PICTURES, longest_side=sys.maxsize).rgb
    squares = column.reshape(-1, 1, CROP_SIZE, CROP_SIZE, 3).transpose(0, 1, 4, 2, 3)
    return list(np.ascontiguousarray(squares, np.float32) / 255)


def _convert(net: str, bits: str, file: str, *weights: str) -> None:
    module = adapters.build(pkgutil.resolve_name(net), [Path(name) for name in weights])
    example = torch.rand(1, 3, CROP_SIZE, CROP_SIZE)
    with torch.no_grad():
        model = openvino.convert_model(module, example_input=example, input=[1, 3, -1, -1])
    layers = attention.spell_out_attention(model)
    if int(bits) == 8:
        quantisation.quantise_logits(model, layers, _calibration_inputs())
    if int(bits):
        # The net without weights gives the embeddings, which classifiers compare across machines.
        is_too_coarse = int(bits) < 8 and not weights
        quantisation.quantise(model, _calibration_inputs(), int(bits), skip_narrowing=is_too_coarse)
    # Half precision would lose the units of quantised weights, which are tiny.
    openvino.save_model(model, file, compress_to_fp16=not int(bits))


if __name__ == "__main__":
    try:
        _convert(*sys.argv[1:])
    except ArtposeError as error:
        sys.exit(str(error))
