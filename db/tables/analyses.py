"""Analyses and their results. Rows are written once and never changed.

Nothing here refers to the archive by a foreign key: an analysis keeps its own copy of what it used, and so
outlives removals and corrections. As in `results`, NaN stands for what is missing, and the views leave it out.
"""

from typing import Any

from sqlalchemy import REAL, BigInteger, Boolean, Column, Double, ForeignKey, Integer, LargeBinary, Table, Text
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from db.tables.base import identity, metadata, moment

analyses = Table(
    "analyses",
    metadata,
    identity("analysis_id"),
    # Another cut through an earlier analysis's trees has clusters of its own, and shares all else with that one.
    Column("cut_from", BigInteger, ForeignKey("analyses.analysis_id")),
    moment("created_at"),
    Column("parameters", JSONB, nullable=False),
    Column("model", Text),
    Column("model_version", Text),
    Column("version", Text, nullable=False),
    Column("figures_used", Integer, nullable=False),
    Column("figures_left_out", Integer, nullable=False),
    # What the numbers in the `reason` columns stand for, from 0.
    Column("reasons", ARRAY(Text), nullable=False),
    # The state of the archive at the time.
    Column("intake", JSONB, nullable=False),
)


def _result_table(name: str, keys: dict[str, Any], *columns: Column[Any], **required: Any) -> Table:
    """Return a table of an analysis's rows, given the types of its other `keys` and of its `required` columns.

    The rows come by the hundred thousand, too many to check a foreign key for each.
    """
    return Table(
        name,
        metadata,
        *(Column(key, kind, primary_key=True) for key, kind in {"analysis_id": BigInteger, **keys}.items()),
        *(Column(column, kind, nullable=False) for column, kind in required.items()),
        *columns,
    )


analysis_artworks = _result_table(
    "analysis_artworks",
    {"artwork_id": BigInteger},
    *(Column(name, Text) for name in ("artist", "attribution", "title", "date_text")),
    Column("year", Integer),
    Column("sha256", LargeBinary),
    *(Column(name, Integer) for name in ("width", "height")),
    *(Column(name, Text) for name in ("credit", "rights", "holder", "inventory", "link")),
    collection=Text,
    file=Text,
)

# The corpus that it was computed from: see `db.analyses.inputs`.
analysis_inputs = _result_table("analysis_inputs", {"name": Text, "piece": Integer}, content=LargeBinary)

analysis_groups = _result_table(
    "analysis_groups",
    {"group_id": Integer},
    Column("group_name", Text),
    grouped_by=Text,
    # Where a figure's `group_ids` has its group of this grouping, from 1.
    slot=Integer,
)

analysis_figures = _result_table(
    "analysis_figures",
    {"figure_id": BigInteger},
    # The bits of `cluster_names.TRAIT_VALUES`.
    Column("traits", Integer, nullable=False, server_default="0"),
    # NULL throughout an analysis that did not ask. Its default trees are then Ward's, on the model's left and right.
    Column("is_sure", Boolean),
    # A bit for each ellipse that the figure counts in; where NULL, those of the joints in `pose`.
    Column("ellipse_joints", Integer),
    artwork_id=BigInteger,
    is_natural=Boolean,
    box=ARRAY(REAL),
    pose=ARRAY(REAL),
    group_ids=ARRAY(REAL),
    rarity=REAL,
    ellipses_reason=Integer,
    contours_reason=Integer,
    clusters_reason=Integer,
    upper_clusters_reason=Integer,
)

analysis_counts = _result_table(
    "analysis_counts", {"group_id": Integer, "part": Text, "reason": Integer}, figures=Integer, artworks=Integer
)

joint_ellipses = _result_table(
    "joint_ellipses",
    {"group_id": Integer, "joint": Integer},
    figures=Integer,
    artworks=Integer,
    **dict.fromkeys(
        ("x", "y", "x_margin", "y_margin", "semi_major", "semi_minor", "tilt", "area_low", "area_high"), REAL
    ),
)

figure_builds = _result_table(
    "figure_builds",
    {"figure_id": BigInteger},
    Column("age", Integer, nullable=False, server_default="0"),
    Column("ratios", ARRAY(REAL), nullable=False, server_default="{}"),
    # False for a figure that was read before widths were taken from the picture's edges.
    Column("has_dimensions", Boolean, nullable=False, server_default="false"),
    drapery=Integer,
    # Picture pixels to one unit of `sizes`.
    pixels=REAL,
    sizes=ARRAY(REAL),
    origins=ARRAY(REAL),
)

group_proportions = _result_table(
    "group_proportions",
    {"group_id": Integer, "age": Integer, "drapery": Integer, "measure": Integer},
    figures=Integer,
    artworks=Integer,
    **dict.fromkeys(("value", "low", "high"), REAL),
)

# Means on the scale of the head: the paper's method has these in place of `group_proportions`.
group_contours = _result_table(
    "group_contours",
    {"group_id": Integer, "drapery": Integer, "segment": Integer},
    figures=Integer,
    artworks=Integer,
    **dict.fromkeys(("length", "length_margin", "width", "width_margin"), REAL),
)

pose_clusters = _result_table(
    "pose_clusters",
    {"is_upper": Boolean, "cluster": Integer},
    Column("name", Text),
    Column("continuum", Boolean),
    figures=Integer,
    artworks=Integer,
    stability=REAL,
    skeleton=ARRAY(REAL),
    seen=ARRAY(REAL),
    typical=ARRAY(BigInteger),
    rare=ARRAY(BigInteger),
)

# `place`, `split` and `height` are the whole hierarchy, as in `artpose.analysis.tree.Tree`.
pose_cluster_members = _result_table(
    "pose_cluster_members",
    {"is_upper": Boolean, "figure_id": BigInteger},
    artwork_id=BigInteger,
    cluster=Integer,
    distance=REAL,
    mirrored=Boolean,
    place=Integer,
    split=Integer,
    height=Double,
)

pose_cluster_visitors = _result_table(
    "pose_cluster_visitors", {"is_upper": Boolean, "figure_id": BigInteger}, cluster=Integer
)

# The top of the hierarchy, to draw.
pose_cluster_leaves = _result_table(
    "pose_cluster_leaves",
    {"is_upper": Boolean, "leaf": Integer},
    split=Integer,
    height=Double,
    figures=Integer,
    first_cluster=Integer,
    last_cluster=Integer,
    skeleton=ARRAY(REAL),
    seen=ARRAY(REAL),
)

pose_cluster_shares = _result_table(
    "pose_cluster_shares",
    {"is_upper": Boolean, "group_id": Integer, "cluster": Integer},
    Column("p_sure", Double),
    Column("p_without_artist", Double),
    figures=Integer,
    artworks=Integer,
    **dict.fromkeys(("share", "share_low", "share_high", "expected"), REAL),
    p=Double,
    p_corrected=Double,
)
