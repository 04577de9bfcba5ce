"""Save a page's charts. The page's own address with `save=NAME.FORMAT` answers with the file instead of the page."""

from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Query, Response

from artpose.errors import ArtposeError
from artpose.plots.chart import MEDIA_TYPES, Chart
from artpose.plots.palette import theme_css

router = APIRouter()

Save = Annotated[str, Query()]


def download(save: str, **charts: Callable[[], Chart | None]) -> Response:
    """Return the file that `save` names. Each keyword draws one of the page's charts, or None if it is empty."""
    name, _, file_format = save.partition(".")
    if name not in charts or file_format not in MEDIA_TYPES:
        raise ArtposeError(f"This page cannot save {save!r}. Use the links under its charts.")
    chart = charts[name]()
    if chart is None:
        raise ArtposeError("This chart has nothing to show, so it cannot be saved. Open its page to see why.")
    headers = {"Content-Disposition": f'attachment; filename="{chart.name}.{file_format}"'}
    return Response(chart.encode(file_format), media_type=MEDIA_TYPES[file_format], headers=headers)


@router.get("/plates.css")
def get_plate_colours() -> Response:
    return Response(theme_css(), media_type="text/css")
