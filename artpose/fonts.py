"""Find the fonts that come with matplotlib, without the time that importing it takes."""

import importlib.util
from pathlib import Path


def font_path(name: str) -> Path:
    """Return the file of a font, such as "DejaVuSans.ttf"."""
    spec = importlib.util.find_spec("matplotlib")
    assert spec and spec.origin
    return Path(spec.origin).with_name("mpl-data") / "fonts" / "ttf" / name
