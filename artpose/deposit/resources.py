"""The tables of a deposit, field by field. Those of results are named as the SQL relations that they come from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

MOST_PAIRED_GROUPS = 25
"""A column's groups are compared with each other if no more than these have proportions."""

_MEASURE_UNIT = "Vitruvian units for a length or a width; a ratio for any other measure"
_POSE_UNIT = "normalised pixels"


@dataclass(frozen=True)
class Field:
    name: str
    type: Literal["integer", "number", "boolean", "string"]
    description: str
    unit: str | None = None


@dataclass(frozen=True)
class Resource:
    """A table, which is the file data/NAME.csv."""

    name: str
    description: str
    key: Sequence[str]
    fields: Sequence[Field]
    references: Mapping[str, str] = field(default_factory=dict)
    """For some fields, the table whose key they are."""

    @property
    def path(self) -> str:
        return f"data/{self.name}.csv"

    def schema(self) -> dict[str, Any]:
        """Return the Table Schema."""
        fields = []
        for own in self.fields:
            described: dict[str, Any] = {name: value for name, value in vars(own).items() if value}
            if own.name in self.key and own.type == "string":
                # A key cannot be missing, and an empty name stands for a group too.
                described["missingValues"] = []
            fields.append(described)
        schema = {"fields": fields, "primaryKey": list(self.key)}
        if self.references:
            schema["foreignKeys"] = [
                {"fields": [name], "reference": {"resource": table, "fields": [name]}}
                for name, table in self.references.items()
            ]
        return schema


def _interval(of: str, unit: str, prefix: str = "") -> list[Field]:
    return [
        Field(f"{prefix}low", "number", f"The lower end of the 95% interval of {of}.", unit),
        Field(f"{prefix}high", "number", f"The upper end of the 95% interval of {of}.", unit),
    ]


def _estimate(name: str, description: str, unit: str) -> list[Field]:
    return [Field(name, "number", description, unit), *_interval(name, unit, f"{name}_")]


FIGURE_ID = Field("figure_id", "integer", "The figure's number in the archive.")
ARTWORK_ID = Field("artwork_id", "integer", "The artwork's number in the archive.")
BOX = [
    Field(name, "number", f"The {edge} edge of the figure's box.", "pixels")
    for name, edge in {"x1": "left", "y1": "top", "x2": "right", "y2": "bottom"}.items()
]

_OF_FIGURE = {"figure_id": "figures"}
_GROUP = [
    Field(
        "grouped_by",
        "string",
        "What the figures are grouped by. 'all' is every painted figure, 'natural' the archive's photographs, "
        "'published' the photographs that are built into artpose, and 'years' spans of the works' years.",
    ),
    Field("group_name", "string", "The group's value. It is empty for the figures that have none."),
]
_GROUP_KEY = ("grouped_by", "group_name")
_COUNTS = [
    Field("figures", "integer", "How many figures the row rests on.", "figures"),
    Field("artworks", "integer", "How many artworks those are in.", "artworks"),
]
_JOINT = Field("joint", "string", "The joint. Left and right are as the methods say.")
_AGE = Field("age", "string", "adult, child, or any where ages are not told apart. An unknown age counts as adult.")
_DRAPERY = Field("drapery", "string", "undraped, draped, unknown, or any where they are averaged together.")
_MEASURE = Field(
    "measure",
    "string",
    "A segment's length, width or width_to_length; heads_tall, the stature over the head; legs_to_stature, the hip "
    "joint's height over the stature; shoulders_to_hips, the ratio of the distances between those joints; or "
    "stoutness, the geometric mean of the widths to lengths, each over that in photographs.",
)
_NOTE = Field("note", "string", "Why a value is missing.")
_BODY = Field("body", "string", "The tree of poses: whole, or upper for head and arms alone.")
_CLUSTER = Field("cluster", "integer", "The cluster's number in its tree, from 1.")

ARTWORKS = Resource(
    "artworks",
    "The artworks that have a figure in the analysis, with their pictures' hashes and credits.",
    ["artwork_id"],
    [
        ARTWORK_ID,
        Field("collection", "string", "The collection that it was ingested into."),
        Field("file", "string", "The picture's name in its source. '…' stands for what was left out as private."),
        Field("sha256", "string", "The SHA-256 of the picture's file, in hexadecimal; empty for poses without one."),
        Field("width", "integer", "The upright picture's width.", "pixels"),
        Field("height", "integer", "The upright picture's height.", "pixels"),
        Field("artist", "string", "The artist, by the catalogue."),
        Field("attribution", "string", "What qualifies the artist, such as 'after' or 'workshop of'."),
        Field("title", "string", "The title, by the catalogue."),
        Field("date_text", "string", "The date as the catalogue writes it."),
        Field("year", "integer", "The one year that the date is taken for; negative before the common era.", "year"),
        Field("credit", "string", "The credit line, by the catalogue."),
        Field("rights", "string", "The picture's copyright or licence, by the catalogue."),
        Field("holder", "string", "The museum or collection that holds the work, by the catalogue."),
        Field("inventory", "string", "The holder's number for the work, by the catalogue."),
        Field("link", "string", "A web address for the work, by the catalogue, without its parameters."),
    ],
)

_ANALYSIS_FIGURES = Resource(
    "analysis_figures",
    "Which parts of the analysis used each figure, and how rare its pose is.",
    ["figure_id"],
    [
        FIGURE_ID,
        Field("rarity", "number", "The share of like figures whose poses lie nearer to their neighbours.", "share"),
        Field("is_sure", "boolean", "Whether the figure is surely read; empty where the method does not ask."),
        *(
            Field(part, "string", f"'used' if it counts in the {part.replace('_', ' ')}, or else why not.")
            for part in ("ellipses", "contours", "clusters", "upper_clusters")
        ),
    ],
    _OF_FIGURE,
)

_ANALYSIS_COUNTS = Resource(
    "analysis_counts",
    "How many figures of each group each part used, and left out for each reason.",
    ["part", *_GROUP_KEY, "reason"],
    [
        Field("part", "string", "ellipses, contours (the proportions too), clusters or upper_clusters."),
        *_GROUP,
        Field("reason", "string", "Why these figures were left out. It is empty for those that were used."),
        *_COUNTS,
    ],
)

_ELLIPSES = Resource(
    "ellipses",
    "Where each group holds each joint, with the neck at the origin, the spine upright, x to the right and y down.",
    [*_GROUP_KEY, "joint"],
    [
        *_GROUP,
        _JOINT,
        *_COUNTS,
        *_estimate("x", "The joint's mean x.", _POSE_UNIT),
        *_estimate("y", "The joint's mean y.", _POSE_UNIT),
        Field("semi_major", "number", "Half a standard deviation along the major axis.", _POSE_UNIT),
        Field("semi_minor", "number", "Half a standard deviation along the minor axis.", _POSE_UNIT),
        Field("tilt", "number", "The major axis's angle, from the x axis towards the y axis.", "degrees"),
        *_estimate("area", "The ellipse's area.", f"square {_POSE_UNIT}"),
    ],
)

_PROPORTIONS = Resource(
    "proportions",
    "Each group's sizes and ratios.",
    [*_GROUP_KEY, "age", "drapery", "measure"],
    [
        *_GROUP,
        _AGE,
        _DRAPERY,
        _MEASURE,
        *_COUNTS,
        Field("value", "number", "The group's estimate.", _MEASURE_UNIT),
        *_interval("value", _MEASURE_UNIT),
        _NOTE,
    ],
)

_PROPORTION_DIFFERENCES = Resource(
    "proportion_differences",
    "Each group against all works, against photographs, and against the others of its column where that has up to "
    f"{MOST_PAIRED_GROUPS}. It follows from two rows of proportions, whose margins add in squares, "
    "and is not corrected for the number of comparisons.",
    [*_PROPORTIONS.key, "other_grouped_by", "other_name", "other_drapery"],
    [
        *_GROUP,
        _AGE,
        _DRAPERY,
        _MEASURE,
        Field("other_grouped_by", "string", "The grouped_by of the group that it is compared with."),
        Field("other_name", "string", "The group_name of that group."),
        Field("other_drapery", "string", "The drapery of that group."),
        Field("difference", "number", "This group's value less the other's.", _MEASURE_UNIT),
        *_interval("difference", _MEASURE_UNIT),
        *_estimate("ratio", "This group's value over the other's.", "ratio"),
    ],
)

_CONTOURS = Resource(
    "contours",
    "The lengths and widths of proportions again, by segment and without the children, as the contours are drawn.",
    [*_GROUP_KEY, "drapery", "segment"],
    [
        *_GROUP,
        _DRAPERY,
        Field("segment", "string", "The head, the torso or half of a limb. Left and right have the same sizes."),
        *_COUNTS,
        *_estimate("length", "The segment's length.", "Vitruvian units"),
        *_estimate("width", "The segment's width.", "Vitruvian units"),
        _NOTE,
    ],
)

_FIGURE_PROPORTIONS = Resource(
    "figure_proportions",
    "Each measure of each figure that counts in the proportions.",
    ["figure_id", "measure"],
    [FIGURE_ID, _AGE, _DRAPERY, _MEASURE, Field("value", "number", "The figure's value.", _MEASURE_UNIT)],
    _OF_FIGURE,
)

_CLUSTERS = Resource(
    "clusters",
    "The clusters of whole poses.",
    ["cluster"],
    [
        _CLUSTER,
        Field("name", "string", "What half of its members share; 'often' is 35%. Left and right are the picture's."),
        Field("size", "integer", "How many members it has.", "figures"),
        Field("artworks", "integer", "How many artworks they are in.", "artworks"),
        Field("stability", "number", "The mean Jaccard overlap with its best match in resampled artworks.", "share"),
        Field("continuum", "boolean", "Whether it is a slice of a continuum, and not a type apart."),
    ],
)

_CLUSTER_MEMBERS = Resource(
    "cluster_members",
    "Each whole pose's cluster, and the tree.",
    ["figure_id"],
    [
        FIGURE_ID,
        _CLUSTER,
        Field("distance", "number", "The pose's distance from its cluster's mean.", "pose space"),
        Field("mirrored", "boolean", "Whether it was clustered as its mirror image."),
        Field("place", "integer", "Its place among the tree's leaves, from 0."),
        Field("split", "integer", "The smallest number of clusters at which one starts at this place."),
        Field("height", "number", "The distance at which it joins the leaves before it.", "pose space"),
    ],
    {**_OF_FIGURE, "cluster": "clusters"},
)

_NATURAL_CLUSTER_MEMBERS = Resource(
    "natural_cluster_members",
    "The cluster that each figure in a photograph joins, without shaping it.",
    ["body", "figure_id"],
    [_BODY, FIGURE_ID, _CLUSTER],
    _OF_FIGURE,
)

_CLUSTER_SKELETONS = Resource(
    "cluster_skeletons",
    "Each cluster's mean pose, with the neck at the origin and a torso about 150 long.",
    ["body", "cluster", "joint"],
    [
        _BODY,
        _CLUSTER,
        _JOINT,
        Field("x", "number", "The joint's x, to the right.", _POSE_UNIT),
        Field("y", "number", "The joint's y, downwards.", _POSE_UNIT),
        Field("seen", "number", "The share of the members that show the joint's bone.", "share"),
    ],
)

_CLUSTER_GROUPS = Resource(
    "cluster_groups",
    "Each cluster's share of each group, and whether it is more than chance would give.",
    ["body", "cluster", *_GROUP_KEY],
    [
        _BODY,
        _CLUSTER,
        *_GROUP,
        *_COUNTS,
        *_estimate("share", "The cluster's share of the group's votes. An artwork has one vote.", "share"),
        Field("expected", "number", "The cluster's share of the votes of all groups that have a name.", "share"),
        Field("p", "number", "The chance of so large a share or larger, uncorrected.", "probability"),
        Field("p_corrected", "number", "p with Holm's correction for all pairs in this tree.", "probability"),
        Field("p_sure", "number", "p among the surely read figures alone.", "probability"),
        Field("p_without_artist", "number", "p without the group's leading artist in the cluster.", "probability"),
        Field("over_represented", "boolean", "Whether p_corrected is under 0.05, with no objection."),
        Field("objection", "string", "'one artist' if p_without_artist, or 'unsure readings' if p_sure, reaches 0.01."),
    ],
)

RESULTS = (
    _ANALYSIS_FIGURES,
    _ANALYSIS_COUNTS,
    _ELLIPSES,
    _PROPORTIONS,
    _PROPORTION_DIFFERENCES,
    _CONTOURS,
    _FIGURE_PROPORTIONS,
    _CLUSTERS,
    _CLUSTER_MEMBERS,
    replace(_CLUSTERS, name="upper_clusters", description="The clusters of head and arms alone."),
    replace(
        _CLUSTER_MEMBERS,
        name="upper_cluster_members",
        description="Each upper body's cluster, and the tree.",
        references={**_OF_FIGURE, "cluster": "upper_clusters"},
    ),
    _NATURAL_CLUSTER_MEMBERS,
    _CLUSTER_SKELETONS,
    _CLUSTER_GROUPS,
)
