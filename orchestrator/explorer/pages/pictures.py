"""Serve pictures, crops and part masks. A URL names an artwork, never a file, and gets a newly encoded image."""

from dataclasses import replace
from functools import lru_cache
from typing import Annotated

import cv2
import numpy as np
from fastapi import APIRouter, HTTPException, Query, Response
from sqlalchemy import Connection

from artpose.drawing import PART_COLOURS
from artpose.masks import part_map
from artpose.pictures import Picture
from artpose.pictures.encoding import encode_jpeg
from artpose.skeleton import PARTS
from db import browse
from db.figures import load_figures
from orchestrator import crops
from orchestrator.explorer.dependencies import Db, Id, NotFoundError, OptionalId, State, no_such

router = APIRouter()

LongestSide = Annotated[int, Query(ge=16, le=2400)]
Region = Annotated[str | None, Query(pattern=r"^([0-9]{1,7},){2}[1-9][0-9]{0,6},[1-9][0-9]{0,6}$")]
"""x, y, width and height, in the full-size picture's pixels."""

_TRANSPARENT = (0, 0, 0, 0)
_RGBA_OF_PART = np.array([_TRANSPARENT] + [(*PART_COLOURS[part], 255) for part in PARTS], np.uint8)


def load_picture(connection: Connection, artwork_id: int, longest_side: int) -> Picture:
    """Read and decode an artwork's picture from where it was ingested."""
    return crops.decode_unchanged(_get_stored_picture(connection, artwork_id), longest_side)


@router.get("/artworks/{artwork_id}/picture")
def get_picture(state: State, artwork_id: Id, size: LongestSide = 1600, region: Region = None) -> Response:
    """Return a JPEG of the picture or of a region. Pages add its hash to the URL, so browsers may cache it."""
    # The connection goes back to the pool before the slow work of reading and decoding.
    with state.engine.connect() as connection:
        stored = _get_stored_picture(connection, artwork_id)
    jpeg = _crop_as_jpeg(stored, _parse_region(region, stored.width, stored.height), size)
    return Response(jpeg, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=86400"})


@router.get("/artworks/{artwork_id}/segments")
def get_part_masks(
    connection: Db, artwork_id: Id, size: LongestSide = 1600, region: Region = None, figure: OptionalId = None
) -> Response:
    """Return a PNG of the body parts of all figures or of one, in their colours on a transparent background."""
    artwork = browse.artworks_by_id(connection, [artwork_id]).get(artwork_id)
    if artwork is None or not artwork.width:
        raise no_such(f"picture of artwork {artwork_id}")
    figure_ids = [shown.figure_id for shown in browse.figures_in(connection, [artwork_id])[artwork_id]]
    if figure is not None:
        figure_ids = [figure_id for figure_id in figure_ids if figure_id == figure]
    x, y, width, height = _parse_region(region, artwork.width, artwork.height)
    longest_side = max(width, height)
    shape = (max(1, size * height // longest_side), max(1, size * width // longest_side))
    figures = load_figures(connection, figure_ids)
    _, parts = part_map(replace(figures, windows=figures.windows - (x, y, x, y)), width, height, shape)
    _, png = cv2.imencode(".png", cv2.cvtColor(_RGBA_OF_PART[parts], cv2.COLOR_RGBA2BGRA))
    return Response(bytes(png), media_type="image/png")


def _parse_region(region: str | None, picture_width: int, picture_height: int) -> crops.Region:
    x, y, width, height = map(int, region.split(",")) if region else (0, 0, picture_width, picture_height)
    if x >= picture_width or y >= picture_height:
        raise HTTPException(400, "That region is outside the picture.")
    return x, y, width, height


def _get_stored_picture(connection: Connection, artwork_id: int) -> browse.StoredPicture:
    stored = browse.stored_picture(connection, artwork_id)
    if stored is None:
        raise NotFoundError(f"Artwork {artwork_id} has no picture that has been read.")
    return stored


@lru_cache(maxsize=512)
def _crop_as_jpeg(stored: browse.StoredPicture, region: crops.Region, size: int) -> bytes:
    return encode_jpeg(crops.crop(stored, region, size))
