"""What `artpose run` is measured against. Each public function returns pictures a second, after warming up."""

import multiprocessing
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import cycle, islice
from typing import TypeVar
from unittest.mock import patch

import cv2
import psutil
import torch
from torchvision.models.detection import keypointrcnn_resnet50_fpn

from artpose.models.cpu.quiet_openvino import openvino
from artpose.models.cpu.runner import OpenVinoRunner
from artpose.models.runners import HalfPrecisionRunner
from artpose.pictures import decode
from artpose.pipeline import Pipeline
from orchestrator.dispatch import placement

T = TypeVar("T")

_RCNN_DETECTIONS = 3
_RCNN_LONGEST_SIDE = 1333
_YOLO_WIDTH = 640
_YOLO_HEIGHT = 480
_CPU_WARM_UP_PICTURES = 40


@torch.inference_mode()
def keypoint_rcnn_rate(jpegs: list[bytes], device: str) -> float:
    """Time torchvision's Keypoint R-CNN. Untrained weights cost the same as trained ones, at equal detections."""
    torch.manual_seed(0)
    net = keypointrcnn_resnet50_fpn(
        weights=None, weights_backbone=None, box_detections_per_img=_RCNN_DETECTIONS, box_score_thresh=0
    )
    net.to(device).eval()

    def detect(jpeg: bytes) -> None:
        picture = decode(jpeg, longest_side=_RCNN_LONGEST_SIDE)
        rgb = torch.from_numpy(picture.rgb).to(device)
        (detections,) = net([rgb.permute(2, 0, 1) / 255])
        assert len(detections["keypoints"].cpu()) == _RCNN_DETECTIONS

    return _loop_rate(detect, jpegs)


@torch.inference_mode()
def yolo_rate(jpegs: list[bytes], device: str) -> float:
    """Time YOLO11m-pose, untrained: on OpenVINO with every core, or in float16 on a GPU.

    It is favoured twice: pictures are 640 × 480, where its own export is 640 × 640, and no box is selected.
    """
    net = _yolo_net()
    if device == "cuda":
        net.to(device, torch.float16)

        def run(rgb: torch.Tensor) -> object:
            return net(rgb.to(device, torch.float16) / 255).cpu()
    else:
        example = torch.rand(1, 3, _YOLO_HEIGHT, _YOLO_WIDTH)
        traced = torch.jit.trace(net, example, check_trace=False)
        model = openvino.convert_model(traced, example_input=example, input=[list(example.shape)])
        compiled = openvino.Core().compile_model(model, "CPU", {"PERFORMANCE_HINT": "LATENCY"})

        def run(rgb: torch.Tensor) -> object:
            return compiled(rgb.numpy().astype("float32", order="C") / 255)

    def detect(jpeg: bytes) -> None:
        rgb = cv2.resize(decode(jpeg, longest_side=_YOLO_WIDTH).rgb, (_YOLO_WIDTH, _YOLO_HEIGHT))
        run(torch.from_numpy(rgb).permute(2, 0, 1)[None])

    return _loop_rate(detect, jpegs)


def _yolo_net() -> torch.nn.Module:
    # Imported plainly, the package probes the network, sends analytics and keeps settings in the user's home.
    with tempfile.TemporaryDirectory() as settings:
        with patch.dict(os.environ, YOLO_OFFLINE="1", YOLO_VERBOSE="0", YOLO_CONFIG_DIR=settings):
            from ultralytics.nn.tasks import PoseModel

        net = PoseModel("yolo11m-pose.yaml", verbose=False).eval().fuse(verbose=False)
    net.model[-1].export = True
    net.model[-1].format = "openvino"
    return net


def plain_loop_rate(jpegs: list[bytes], plain: Pipeline) -> float:
    """Time a pipeline on one picture after another."""
    return _loop_rate(lambda jpeg: plain.analyse_files([jpeg]), jpegs)


def decoding_rate(jpegs: list[bytes], pipeline: Pipeline) -> float:
    """Time decoding alone, from memory, on every core."""
    jpegs = _repeat_to(jpegs, 8 * pipeline.runtime.threads)

    def decode_and_drop(jpeg: bytes) -> None:
        pipeline.decode(jpeg)

    with ThreadPoolExecutor(pipeline.runtime.threads) as threads:
        started = _clock()
        list(threads.map(decode_and_drop, jpegs))
        return len(jpegs) / (_clock() - started)


def nets_rate(jpegs: list[bytes], pipeline: Pipeline) -> float:
    """Time the nets alone. On a CPU they are fastest in a process for each core, as in a worker."""
    if pipeline.runtime.device == "cuda":
        return _runner_rate(jpegs, pipeline)
    core_sets = [place.cores for place in placement.places()]
    count = len(core_sets)
    shares = [jpegs[first::count] or jpegs for first in range(count)]
    with ProcessPoolExecutor(count, multiprocessing.get_context("spawn")) as processes:
        rates = list(processes.map(_runner_rate_on_cores, shares, core_sets))
    return count * statistics.harmonic_mean(rates)


def _clock() -> float:
    """Return the time once the GPU, if there is one, has finished its work."""
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter()


def _repeat_to(items: list[T], min_count: int) -> list[T]:
    return list(islice(cycle(items), max(len(items), min_count)))


def _loop_rate(step: Callable[[bytes], object], jpegs: list[bytes]) -> float:
    # A GPU chooses its kernels anew for each shape, so there every picture is seen once beforehand.
    warm_up = jpegs if torch.cuda.is_available() else jpegs[:1]
    for jpeg in warm_up:
        step(jpeg)
    started = _clock()
    for jpeg in jpegs:
        step(jpeg)
    return len(jpegs) / (_clock() - started)


def _runner_rate_on_cores(jpegs: list[bytes], cores: list[int]) -> float:
    psutil.Process().cpu_affinity(cores)
    return _runner_rate(jpegs, Pipeline())


def _runner_rate(jpegs: list[bytes], pipeline: Pipeline) -> float:
    """Count only the time inside the nets' runners, with the net for every shape loaded beforehand."""
    pictures = [pipeline.decode(jpeg) for jpeg in jpegs]
    if pipeline.runtime.device == "cuda":
        runner_class = HalfPrecisionRunner
        # So large that few slots of the GPU's fixed-size batches are empty.
        batch_size = 1024
        pictures = _repeat_to(pictures, batch_size // 2)
        warm_up = pictures
    else:
        runner_class = OpenVinoRunner
        batch_size = 128
        stride = 1 + len(pictures) // _CPU_WARM_UP_PICTURES
        warm_up = pictures[::stride]

    untimed_call = runner_class.__call__
    durations = []

    def timed_call(runner: object, batches: list[torch.Tensor]) -> list[torch.Tensor]:
        started = _clock()
        outputs = untimed_call(runner, batches)
        durations.append(_clock() - started)
        return outputs

    pipeline.model.detect(warm_up)
    with patch.object(runner_class, "__call__", timed_call):
        for first in range(0, len(pictures), batch_size):
            pipeline.model.detect(pictures[first : first + batch_size])
    return len(pictures) / sum(durations)
