"""The charts' colours, on white paper and in a page's dark theme."""

INK = "#26221e"
GREY = "#6d655b"
RULE = "#d5cec3"
WASH = "#efeae1"
RED = "#b4532a"
BLUE = "#2f6690"

# Each has a contrast of 4.5 to 1 with its ground, since clusters' numbers are written in them.
_CLUSTERS_IN_THE_DARK = {
    RED: "#f0936a",
    BLUE: "#7db8e8",
    "#8f6a0e": "#e0b84f",
    "#48763f": "#93c78a",
    "#8a3f6b": "#dd94c0",
    "#247878": "#6ccaca",
    "#7a5a3a": "#cba980",
    "#5a55a0": "#aba6f0",
    "#ad4d5e": "#f09fac",
    "#6d7422": "#bcc565",
}
_CLUSTER_COLOURS = tuple(_CLUSTERS_IN_THE_DARK)
_IN_THE_DARK = {INK: "#ebe5da", GREY: "#aaa294", RULE: "#4d4740", WASH: "#33302b", **_CLUSTERS_IN_THE_DARK}


def side_colour(joint: str) -> str:
    """Return red for the figure's right, blue for its left, and ink for its midline."""
    side, _, _ = joint.partition("_")
    return {"right": RED, "left": BLUE}.get(side, INK)


def cluster_colour(cluster: int) -> str:
    """Return the colour of a cluster, counted from 1."""
    return _CLUSTER_COLOURS[(cluster - 1) % len(_CLUSTER_COLOURS)]


def rgb_bytes(colour: str) -> tuple[int, ...]:
    """Convert such as "#b4532a" to red, green and blue from 0 to 255."""
    return tuple(bytes.fromhex(colour[1:]))


def theme_css() -> str:
    """Return the CSS that makes the plates inside a page follow its `color-scheme`."""
    return "".join(
        f'.plate [{paint}="{light}"]:not(.unthemed *) {{ {paint}: light-dark({light}, {dark}); }}\n'
        for light, dark in _IN_THE_DARK.items()
        for paint in ("fill", "stroke")
    )
