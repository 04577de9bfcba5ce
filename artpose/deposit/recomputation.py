"""Compute a deposit's analysis again from its figures, and compare the results with its tables."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from artpose.analysis.clustering import Clustering
from artpose.analysis.contours import DRAPERIES
from artpose.analysis.corpus import PUBLISHED
from artpose.analysis.features import Body
from artpose.analysis.groups import Grouping, Units
from artpose.analysis.measures import AGES, MEASURES
from artpose.analysis.parameters import Parameters
from artpose.analysis.pipeline import Analysis, analyse_corpus
from artpose.analysis.poses import Integers
from artpose.analysis.proportions import figure_measures
from artpose.analysis.reasons import CLUSTER_PARTS, REASONS
from artpose.deposit import derived_tables
from artpose.deposit.csv_files import column_types, read_table
from artpose.deposit.figure_table import read_corpus
from artpose.deposit.resources import RESULTS, Resource
from artpose.errors import ArtposeError
from artpose.skeleton import JOINTS, SEGMENTS

RECORD_FILE = "analysis.json"

_RESULTS = {resource.name: resource for resource in RESULTS}

# Results are stored as float32, and another processor rounds otherwise.
_RELATIVE_TOLERANCE = 1e-4
_ABSOLUTE_TOLERANCE = 1e-4

_Rows: TypeAlias = Iterator[tuple[str, dict[str, Any]]]
"""Some rows of a table: its name, and their columns."""


def recompute(folder: str | Path) -> Analysis:
    """Analyse the figures of a deposit with its parameters. It needs no database, picture or model."""
    folder = Path(folder).expanduser()
    with _reading(folder):
        record = json.loads((folder / RECORD_FILE).read_bytes())
        if not record["can_be_recomputed"]:
            raise ArtposeError(
                f"The analysis in {folder} was made before artpose kept all that an analysis reads, so it cannot be "
                "computed again. Make a new one with `artpose analyse`, and deposit that."
            )
        corpus = read_corpus(folder, record["figures"])
        parameters = Parameters(**record["parameters"])
    return analyse_corpus(corpus, parameters)


def compare(folder: str | Path) -> pd.DataFrame:
    """Recompute a deposit, and count for each `table` the `values` that were compared and those that are `different`.

    A row that only one side has is different throughout. The photographs that are built into artpose are taken as
    they stand.
    """
    folder = Path(folder).expanduser()
    parts = defaultdict(list)
    for name, columns in _result_rows(recompute(folder)):
        parts[name].append(pd.DataFrame(columns))
    with _reading(folder):
        computed = {name: pd.concat(own) for name, own in parts.items()}
        counts = [(name, *_count_differences(folder, name, rows)) for name, rows in computed.items()]
        counts += _check_derived_tables(folder, is_paper="contours" in computed)
    return pd.DataFrame(counts, columns=["table", "values", "different"])


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, pa.ArrowException) as error:
        raise ArtposeError(
            f"{folder} is not a whole deposit ({error}). Name a folder as `artpose export deposit` wrote it."
        ) from error


def _check_derived_tables(folder: Path, is_paper: bool) -> Iterator[tuple[str, int, int]]:
    """Count the differences in the tables that say again what `proportions` says."""
    proportions = _read(folder, _RESULTS["proportions"])
    # The paper's method goes the other way, so there a disagreement with the contours is the proportions' fault.
    name = "proportions" if is_paper else "contours"
    yield name, *_count_differences(folder, "contours", derived_tables.contours(proportions))
    resource = _RESULTS["proportion_differences"]
    pairs = _read(folder, resource)[list(resource.key)]
    yield resource.name, *_count_differences(folder, resource.name, derived_tables.differences(proportions, pairs))


def _read(folder: Path, resource: Resource) -> pd.DataFrame:
    return read_table(folder / resource.path, column_types(resource.fields)).to_pandas()


def _count_differences(folder: Path, name: str, computed: pd.DataFrame) -> tuple[int, int]:
    resource = _RESULTS[name]
    fields = [field for field in resource.fields if field.name in computed]
    empty_names = {field.name: "" for field in fields if field.type == "string"}
    left, right = (table.fillna(empty_names) for table in (_read(folder, resource), computed))
    if "grouped_by" in left:
        left, right = (table[table["grouped_by"] != PUBLISHED] for table in (left, right))
    pairs = left.merge(right, "outer", list(resource.key), suffixes=("", "'"), indicator=True)
    is_paired = (pairs["_merge"] == "both").to_numpy()
    values = different = 0
    for field in fields:
        if field.name in resource.key:
            continue
        old = pairs[field.name].to_numpy()
        new = pairs[f"{field.name}'"].to_numpy()
        if field.type == "string":
            is_same = old == new
        else:
            relative = _RELATIVE_TOLERANCE if field.type == "number" else 0
            is_same = np.isclose(old.astype(float), new.astype(float), relative, _ABSOLUTE_TOLERANCE, equal_nan=True)
        values += len(pairs)
        different += int((~(is_same & is_paired)).sum())
    return values, different


def _result_rows(analysis: Analysis) -> _Rows:
    yield from _figure_rows(analysis)
    yield from _count_rows(analysis)
    yield from _ellipse_rows(analysis)
    yield from _contour_rows(analysis) if analysis.parameters.method == "paper" else _proportion_rows(analysis)
    for body, clustering in analysis.clusterings.items():
        yield from _cluster_rows(body, clustering)


def _named(names: Any, codes: Integers) -> Any:
    return np.array(names, object)[codes]


def _group(grouping: Grouping, codes: Integers) -> dict[str, Any]:
    return {"grouped_by": grouping.column, "group_name": _named(grouping.names, codes)}


def _with_interval(columns: dict[str, Any], *names: str) -> dict[str, Any]:
    """Turn each name's margin into the two ends of its interval."""
    for name in names:
        margin = columns.pop(f"{name}_margin")
        columns[f"{name}_low"] = columns[name] - margin
        columns[f"{name}_high"] = columns[name] + margin
    return columns


def _figure_rows(analysis: Analysis) -> _Rows:
    columns = {"figure_id": analysis.corpus.figure_ids, "rarity": analysis.rarity, "is_sure": analysis.sure}
    yield "analysis_figures", columns | {part: _named(REASONS, codes) for part, codes in analysis.reasons.items()}


def _count_rows(analysis: Analysis) -> _Rows:
    for grouping in analysis.groupings:
        grouped = grouping.codes >= 0
        for part, reasons in analysis.reasons.items():
            pairs, pair_of, figures = np.unique(
                grouping.codes[grouped] * len(REASONS) + reasons[grouped], return_inverse=True, return_counts=True
            )
            groups, codes = np.divmod(pairs, len(REASONS))
            artworks = Units.of(pair_of, analysis.corpus.artwork_ids[grouped], len(pairs)).artwork_counts()
            keys = {"part": part, **_group(grouping, groups), "reason": _named(("", *REASONS[1:]), codes)}
            yield "analysis_counts", {**keys, "figures": figures, "artworks": artworks}


def _ellipse_rows(analysis: Analysis) -> _Rows:
    for grouping, ellipses in analysis.ellipses.items():
        groups, joints = np.nonzero(ellipses.figures)
        columns = _with_interval({name: array[groups, joints] for name, array in vars(ellipses).items()}, "x", "y")
        yield "ellipses", {**_group(grouping, groups), "joint": _named(JOINTS, joints), **columns}


def _contour_rows(analysis: Analysis) -> _Rows:
    for grouping, contours in analysis.contours.items():
        cells = np.nonzero(contours.figures)
        groups, draperies, segments = cells
        columns = _with_interval({name: array[cells] for name, array in vars(contours).items()}, "length", "width")
        keys = {"drapery": _named(DRAPERIES, draperies), "segment": _named(SEGMENTS, segments)}
        yield "contours", {**_group(grouping, groups), **keys, **columns}


def _proportion_rows(analysis: Analysis) -> _Rows:
    for grouping, proportions in analysis.proportions.items():
        cells = np.nonzero(proportions.figures)
        groups, ages, draperies, measures = cells
        columns = {name: array[cells] for name, array in vars(proportions).items()}
        keys = {"age": _named(AGES, ages), "drapery": _named(DRAPERIES, draperies)}
        yield "proportions", {**_group(grouping, groups), **keys, "measure": _named(MEASURES, measures), **columns}
    builds = analysis.builds
    values = figure_measures(builds.sizes, builds.ratios)
    rows, measures = np.nonzero(~np.isnan(values))
    keys = {"figure_id": analysis.corpus.figure_ids[builds.rows[rows]], "measure": _named(MEASURES, measures)}
    yield "figure_proportions", {**keys, "value": values[rows, measures]}


def _cluster_rows(body: Body, clustering: Clustering) -> _Rows:
    table = CLUSTER_PARTS[body]
    clusters = {
        "cluster": np.arange(len(clustering.sizes)) + 1,
        "name": clustering.names,
        "size": clustering.sizes,
        "artworks": clustering.artwork_counts,
        "stability": clustering.stability,
        "continuum": clustering.continuum,
    }
    yield table, clusters

    members = {"figure_id": clustering.figure_ids, "cluster": clustering.clusters + 1}
    yield f"{table[:-1]}_members", {**members, "distance": clustering.distances, "mirrored": clustering.flipped}
    visitors = {"figure_id": clustering.photograph_ids, "cluster": clustering.photograph_clusters + 1}
    if len(clustering.photograph_ids):
        yield "natural_cluster_members", {"body": body, **visitors}

    skeletons = clustering.skeletons
    numbers, joints = np.nonzero(np.isfinite(skeletons.poses[..., 1]))
    x, y = skeletons.poses[numbers, joints].T
    keys = {"body": body, "cluster": numbers + 1, "joint": _named(JOINTS, joints)}
    yield "cluster_skeletons", {**keys, "x": x, "y": y, "seen": skeletons.seen[numbers, joints]}

    for grouping, shares in clustering.shares.items():
        keys = {"body": body, "cluster": shares.clusters + 1, **_group(grouping, shares.groups)}
        yield "cluster_groups", {**keys, **vars(shares), "p_corrected": clustering.corrected_p[grouping]}
