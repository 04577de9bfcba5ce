"""Pictures in, figures out."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np

from artpose.assembly import assemble
from artpose.errors import ArtposeError, PictureError
from artpose.figures import Figures
from artpose.models import Runtime, identify, load
from artpose.models.interface import Search
from artpose.pictures import Content, Picture, decode, fingerprint
from artpose.pictures.decoding import MOST_PIXELS
from artpose.skeleton import Floats

File: TypeAlias = bytes | str | Path | Content

# Neither torch's CPU allocator, CUDA's libraries nor OpenVINO has an exception of its own for this.
_OUT_OF_MEMORY = re.compile(r"out of memory|(can't|cannot|failed to) allocate|bad_alloc|ALLOC_FAILED", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Analysed:
    """What is kept of one file. The size is that of the upright, full-size picture."""

    width: int
    height: int
    fingerprint: bytes
    figures: Figures
    search: Search | None = None
    """None if the model does not report how closely it looked."""


class Pipeline:
    """A loaded model, and the steps around it. Use it from one thread at a time.

    A picture's figures do not depend on the others in the call. Running out of memory, on the host or on the
    GPU, raises MemoryError, after which a smaller call may succeed.
    """

    def __init__(self, models: str = "default", runtime: Runtime | None = None) -> None:
        self.runtime = runtime or Runtime()
        self.model_id = identify(models)
        with _memory_errors():
            self.model = load(self.model_id, self.runtime)

    @property
    def batch_size(self) -> int:
        """The number of pictures to give in one call. More are taken that many at a time."""
        return self.model.batch_size

    def decode(self, file: File) -> Picture:
        """Decode a picture no larger than the model's first look needs."""
        return decode(file, longest_side=self.model.longest_side)

    def analyse(self, pictures: Sequence[Picture]) -> list[Figures]:
        """Return each picture's figures, best score first."""
        return [figures for figures, _ in self._detect(pictures)]

    def read(self, pictures: Sequence[Picture], boxes: Sequence[Floats]) -> list[Figures]:
        """Return the figure in each box, in order and with a score of 1, given (k, 4) boxes for each picture."""
        clipped = [_clip_boxes(picture, given) for picture, given in zip(pictures, boxes, strict=True)]
        figures = []
        for batch in self._batches(pictures):
            with _memory_errors():
                figures += assemble(self.model.read_boxes(pictures[batch], clipped[batch]), pictures[batch])
        return figures

    def analyse_files(self, files: Sequence[File]) -> list[Analysed | PictureError]:
        """Decode and analyse. A file that is no sound picture gives its error, and the others their figures."""
        results: list[Analysed | PictureError] = []
        for first in range(0, len(files), self.batch_size):
            decoded = self._decode_all(files[first : first + self.batch_size])
            detected = self._detect([each for each in decoded if isinstance(each, Picture)])
            for each in decoded:
                if isinstance(each, Picture):
                    figures, search = next(detected)
                    results.append(Analysed(each.width, each.height, fingerprint(each), figures, search))
                else:
                    results.append(each)
        return results

    def _detect(self, pictures: Sequence[Picture]) -> Iterator[tuple[Figures, Search | None]]:
        for batch in self._batches(pictures):
            with _memory_errors():
                seen, searches = self.model.detect(pictures[batch])
                figures = assemble(seen, pictures[batch])
            yield from zip(figures, searches, strict=True)

    def _batches(self, pictures: Sequence[Picture]) -> Iterator[slice]:
        """Split the pictures so that a batch stays within `MOST_PIXELS` even if all are decoded at full size."""
        first = 0
        pixels = 0
        for index, picture in enumerate(pictures):
            pixels += picture.width * picture.height
            if index > first and (index - first == self.batch_size or pixels > MOST_PIXELS):
                yield slice(first, index)
                first = index
                pixels = picture.width * picture.height
        if pictures:
            yield slice(first, len(pictures))

    def _decode_all(self, files: Sequence[File]) -> list[Picture | PictureError]:
        if self.runtime.threads == 1:
            return [self._decode_or_error(file) for file in files]
        with ThreadPoolExecutor(self.runtime.threads) as threads:
            return list(threads.map(self._decode_or_error, files))

    def _decode_or_error(self, file: File) -> Picture | PictureError:
        try:
            return self.decode(file)
        except PictureError as error:
            return error


def _clip_boxes(picture: Picture, boxes: Floats) -> Floats:
    boxes = np.asarray(boxes, np.float32).reshape(-1, 4)
    if not (boxes[:, :2] <= boxes[:, 2:]).all():
        raise ArtposeError("A box is missing a corner or ends before it begins. Give boxes as x1, y1, x2, y2.")
    return boxes.clip(0, [picture.width, picture.height] * 2).astype(np.float32)


@contextmanager
def _memory_errors() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if _OUT_OF_MEMORY.search(str(error)):
            raise MemoryError(str(error).partition("\n")[0]) from error
        raise
