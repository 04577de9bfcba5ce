"""Render the Jinja templates, and define the globals and filters that they use. All values are escaped."""

import math
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from artpose.corrections import describe
from artpose.drawing import PART_COLOURS
from artpose.skeleton import ANGLES, BONES, JOINT, JOINTS, MIDPOINTS, SEGMENTS, twin
from db import browse, marks
from orchestrator import captions
from orchestrator.explorer import geometry, stick_figure
from orchestrator.explorer.pose_search import group_by_period
from orchestrator.terminal import counted, duration


def render(request: Request, template: str, status: int = 200, /, **values: object) -> HTMLResponse:
    """Render `templates/<template>.html` with the given values."""
    html = _environment.get_template(f"{template}.html").render(request=request, **values)
    return HTMLResponse(html, status)


def compile_templates() -> None:
    """Compile every template now, so that no page has to wait for that."""
    for name in _environment.list_templates():
        _environment.get_template(name)


def url(path: str, **query: object) -> str:
    """Add a query string to a path. A list becomes a repeated parameter, and None is left out."""
    parameters = {name: value for name, value in query.items() if value is not None}
    query_string = urlencode(parameters, doseq=True, safe=",;")
    return f"{path}?{query_string}" if query_string else path


@pass_context
def _current_url(context: Context, **changes: object) -> str:
    """Return this page's URL with some parameters changed. Unless `page` is one, it leads to a list's first page."""
    request: Request = context["request"]
    query: dict[str, object] = {}
    for name in request.query_params:
        values = request.query_params.getlist(name)
        if name != "page" and any(values):
            query[name] = values
    return url(request.scope["path"], **(query | changes))


def _joints_in_pairs() -> list[str]:
    """Order the joints for a table: each right joint followed by its left twin, then those of the midline."""
    names = []
    for name in JOINTS:
        if name.startswith("right"):
            names += [name, twin(name)]
    return names + [name for name in JOINTS if name == twin(name)]


def _humanise(name: str) -> str:
    return name.replace("_", " ")


def _whole_number(number: float, sign: str = "") -> str:
    return f"{number:{sign}z,.0f}".replace("-", "−")


_environment = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.globals |= {
    "url": url,
    "current_url": _current_url,
    "label_name": marks.name_of,
    "counted": counted,
    "duration": duration,
    "describe_change": describe,
    "group_by_period": group_by_period,
    "geometry": geometry,
    "stick_figure": stick_figure,
    "ANGLES": ANGLES,
    "BONES": BONES,
    "JOINT": JOINT,
    "JOINTS": JOINTS,
    "JOINTS_IN_PAIRS": _joints_in_pairs(),
    "MIDPOINTS": MIDPOINTS,
    "SEGMENTS": SEGMENTS,
    "PART_COLOURS": PART_COLOURS,
    "ORDER_OPTIONS": [(order, "when added" if order == "ingestion" else order) for order in browse.ORDERS],
    "SHOW_OPTIONS": browse.SHOWN,
}
_environment.filters |= {
    "humanise": _humanise,
    "thousands": "{:,}".format,
    "whole_number": _whole_number,
    "percent": "{:.0%}".format,
    "artwork_title": captions.artwork_title,
    "artist_name": captions.artist_name,
    "group_name": captions.group_name,
    "artwork_date": captions.artwork_date,
}
_environment.tests["nan"] = math.isnan
