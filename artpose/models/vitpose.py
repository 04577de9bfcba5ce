"""The default model with ViTPose's joints in place of its own."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError

from artpose.errors import ArtposeError
from artpose.models.default import DefaultModel
from artpose.models.hub import VITPOSE
from artpose.models.interface import Rgb, Runtime, Sightings
from artpose.skeleton import COCO_JOINTS, Floats
from artpose.tensors import torch_threads

JOINT_SCORE = 0.3
AT_ONCE = 16


class VitPose:
    def __init__(self, device: str) -> None:
        folder = VITPOSE.folder()
        from transformers import VitPoseForPoseEstimation, VitPoseImageProcessor
        from transformers.utils import logging

        logging.disable_progress_bar()
        wrong = ArtposeError(f"{folder} does not hold a ViTPose for COCO's joints. Copy {VITPOSE.repository} into it.")
        try:
            net, loading = VitPoseForPoseEstimation.from_pretrained(folder, output_loading_info=True)
            self.processor: Any = VitPoseImageProcessor.from_pretrained(folder)
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            raise wrong from error
        if loading["missing_keys"] or net.config.num_labels != len(COCO_JOINTS):
            raise wrong
        self.net, self.device = net.to(device).eval(), device

    @torch.inference_mode()
    def __call__(self, rgb: Rgb, boxes: Floats) -> Floats:
        """(k, 4) boxes -> `Sightings.points`."""
        xywh = [np.hstack([boxes[:, :2], np.maximum(boxes[:, 2:] - boxes[:, :2], 1)]).tolist()]
        crops = self.processor(rgb, boxes=xywh, input_data_format="channels_last", return_tensors="pt").pixel_values
        # A "plus" model has an expert for each of its data sets, of which COCO is the first.
        output = self.net(
            crops.to(self.device), dataset_index=torch.zeros(len(crops), dtype=torch.long).to(self.device)
        )
        # Without its `threshold`, which drops rows. Its places count from the first pixel's centre.
        (poses,) = self.processor.post_process_pose_estimation(output, boxes=xywh)
        points = np.array([np.column_stack([pose["keypoints"] + 0.5, pose["scores"].clamp(max=1)]) for pose in poses])
        return np.where(points[..., 2:] >= JOINT_SCORE, points, np.nan)


class VitPoseModel(DefaultModel):
    """ViTPose knows no parts, so boxes, masks and embeddings stay the default model's."""

    def __init__(self, runtime: Runtime) -> None:
        self.vitpose, self.threads = VitPose(runtime.device), runtime.threads
        super().__init__(runtime)

    def look(self, rgbs: Sequence[Rgb], boxes: Sequence[Floats] | None = None) -> Sightings:
        seen = super().look(rgbs, boxes)
        points = np.empty_like(seen.points)
        with torch_threads(self.threads):
            for picture, rgb in enumerate(rgbs):
                own = np.flatnonzero(seen.pictures == picture)
                for first in range(0, len(own), AT_ONCE):
                    points[own[first : first + AT_ONCE]] = self.vitpose(rgb, seen.boxes[own[first : first + AT_ONCE]])
        return replace(seen, points=points)
