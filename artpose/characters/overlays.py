"""Figures cut out for people to look at, with or without an activation map."""

import cv2
import numpy as np
from numpy.typing import NDArray

from artpose.assembly import enlargements
from artpose.pictures import Picture
from artpose.skeleton import Floats


def cut_out(picture: Picture, box: Floats, longest_side: int = 320) -> NDArray[np.uint8]:
    """(h, w, 3): the box in its own proportions."""
    corners = box / enlargements([picture])[0]
    size = np.maximum(corners[2:] - corners[:2], 1)
    patch = cv2.getRectSubPix(picture.rgb, size.round().astype(int).tolist(), (corners[:2] + size / 2 - 0.5).tolist())
    scale = longest_side / size.max()
    shape = np.maximum(size * scale, 1).round().astype(int).tolist()
    return np.asarray(cv2.resize(patch, shape, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC))


def lay_over(rgb: NDArray[np.uint8], activation: Floats) -> NDArray[np.uint8]:
    """The picture in grey, glowing where the (rows, columns) map speaks for its label."""
    stretched = cv2.resize(activation.astype(np.float32), rgb.shape[1::-1], interpolation=cv2.INTER_CUBIC).clip(0)
    heat = stretched / (stretched.max() or 1)
    glow = cv2.applyColorMap((255 * (0.2 + 0.75 * heat)).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]
    opacity = 0.7 * np.sqrt(heat)[..., np.newaxis]
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)[..., np.newaxis]
    return np.asarray(grey * (1 - opacity) + glow * opacity, np.uint8)
