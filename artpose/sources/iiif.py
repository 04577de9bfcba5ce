"""IIIF: the pictures of a manifest or collection (Presentation 2 and 3), and a fitting size of each (Image 1 to 3)."""

import html
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

FITTING_SIDE = 2048
"""The longer side that is asked for: enough for a small figure in a crowded scene."""

Json = Mapping[str, Any]


class Painted(NamedTuple):
    """A picture on a canvas."""

    url: str
    """Empty for a canvas that has none."""
    service: Json
    """What the manifest says of its image service, with the picture's size; empty where there is none."""
    record: dict[str, str]
    canvas: str


def kind_of(document: object) -> str | None:
    """ "manifest", "collection" or "image", for a document that is one of IIIF's."""
    if not isinstance(document, Mapping):
        return None
    kind = _type(document)
    if kind in ("manifest", "collection"):
        return kind
    if "sequences" in document or any(_nodes(canvas.get("items")) for canvas in _nodes(document.get("items"))[:1]):
        return "manifest"
    return "image" if "width" in document and "iiif" in str(document).lower() else None


def id_of(node: Json) -> str:
    return _storable(str(node.get("id") or node.get("@id") or ""))


def children(collection: Json) -> list[str]:
    """The addresses of a collection's manifests, collections and further pages."""
    keys = ("items", "manifests", "collections", "members", "first", "next")
    return [address for key in keys for node in _nodes(collection.get(key)) if (address := id_of(node))]


def paintings(manifest: Json) -> Iterator[Painted]:
    common = _record(manifest)
    sequences = _nodes(manifest.get("sequences"))
    canvases = _nodes(sequences[0].get("canvases") if sequences else manifest.get("items"))
    for canvas in canvases:
        own = _record(canvas)
        if label := own.pop("label", None):
            own["canvas"] = label
        record = {**common, **own, "manifest": id_of(manifest)}
        annotations = _nodes(canvas.get("images")) + [
            annotation for page in _nodes(canvas.get("items")) for annotation in _nodes(page.get("items"))
        ]
        bodies = [
            _first_choice(body) for each in annotations for body in _nodes(each.get("resource") or each.get("body"))
        ]
        images = [body for body in bodies if _type(body) in ("image", "") and (id_of(body) or _service(body))]
        for image in images:
            service = _service(image)
            # A resource may itself be a small copy, and a canvas may be in other units; the larger is the better guess.
            size = max([image, canvas] if len(images) == 1 else [image], key=lambda node: _number(node.get("width")))
            service = {"width": size.get("width"), "height": size.get("height"), **service} if service else {}
            yield Painted(id_of(image), service, record, id_of(canvas))
        if not images:
            yield Painted("", {}, record, id_of(canvas))


def full_size(info: Json) -> tuple[int, int] | None:
    width, height = _number(info.get("width")), _number(info.get("height"))
    return (width, height) if width and height else None


def version_of(info: Json) -> int:
    return (
        3
        if re.search(r"image/3|imageservice3", str(info).lower())
        else 1
        if re.search(r"image/1|image-api", str(info))
        else 2
    )


def fitting_request(service: str, info: Json) -> str:
    """The address of the whole picture, at about `FITTING_SIDE`, in a form that this server promises to know."""
    version = version_of(info)
    size = "max" if version == 3 else "full"
    if full := full_size(info):
        width, height = full
        limits = {
            key: _number(node[key])
            for node in [*_nodes(info.get("profile")), info]
            for key in node
            if key.startswith("max")
        }
        scale = min(
            FITTING_SIDE / max(full),
            (limits.get("maxWidth") or math.inf) / width,
            (limits.get("maxHeight") or limits.get("maxWidth") or math.inf) / height,
            math.sqrt((limits.get("maxArea") or math.inf) / (width * height)),
        )
        wanted = max(1, int(width * scale + 1e-6))
        offered = sorted(filter(None, map(full_size, _nodes(info.get("sizes")))))
        only_offered = bool(re.search(r"level0", str(info.get("profile")))) and "sizeByW" not in str(info)
        # A size that is on offer is often ready-made, and so cheaper for the server.
        fitting = [each for each in offered if wanted <= each[0] and (only_offered or each[0] < 1.5 * wanted)]
        chosen = fitting[0] if fitting else offered[-1] if offered and only_offered and limits else None
        if scale < 1 and chosen and chosen[0] < width:
            size = f"{chosen[0]},{chosen[1] if version == 3 else ''}"
        elif scale < 1 and not only_offered:
            size = f"{wanted},"
    base, mark, query = service.partition("?")
    return f"{base.rstrip('/')}/full/{size}/0/{'native' if version == 1 else 'default'}.jpg{mark}{query}"


def _nodes(value: object) -> list[Json]:
    """JSON-LD writes one thing or a list of them, each in full or as its address."""
    items = value if isinstance(value, list) else [value]
    return [{"id": item} if isinstance(item, str) else item for item in items if isinstance(item, str | Mapping)]


def _type(node: Json) -> str:
    return str(node.get("type") or node.get("@type") or "").rpartition(":")[2].lower()


def _number(value: object) -> int:
    return int(float(str(value))) if re.fullmatch(r"\d{1,12}(\.\d*)?", str(value)) else 0


def _first_choice(body: Json) -> Json:
    """Of several photographs (visible light, X-ray), the default; of a detail, the whole."""
    inner = _nodes(body.get("default") or body.get("items") or body.get("full") or body.get("source"))
    return _first_choice(inner[0]) if inner and _type(body) in ("choice", "specificresource") else body


def _service(image: Json) -> Json:
    services = [each for each in _nodes(image.get("service")) if id_of(each)]
    return next((each for each in services if not re.search(r"/auth/|physdim", str(each.get("profile")))), {})


def _record(node: Json) -> dict[str, str]:
    pairs = [(_text(pair.get("label")), _text(pair.get("value"))) for pair in _nodes(node.get("metadata"))]
    pairs += [(key, _text(node.get(key))) for key in ("label", "navDate", "license", "rights")]
    return {label: value for label, value in pairs if label and value}


def _text(value: object) -> str:
    """A label in English or else its first language, without markup."""
    if isinstance(value, Mapping):
        return _text(value.get("@value") or value.get("en") or value.get("none") or next(iter(value.values()), ""))
    if isinstance(value, list):
        tagged = [item for item in value if isinstance(item, Mapping) and "@language" in item]
        english = [item for item in tagged if str(item["@language"]).startswith("en")]
        return "; ".join(filter(None, map(_text, english or tagged[:1] or value)))
    return _storable(html.unescape(re.sub(r"<[^<>]+>", "", "" if value is None else str(value))))


def _storable(text: str) -> str:
    return text.replace("\0", "").encode(errors="replace").decode().strip()
