"""Queries that lead from an analysis's numbers to the figures behind them, and from a figure to its clusters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, Row, exists, func, select, text

from artpose.analysis.poses import Integers
from artpose.analysis.reasons import Part
from artpose.skeleton import JOINT
from db.analyses.proportions import has_measure, is_of
from db.analyses.snapshots import StoredAnalysis
from db.bulk import copy_out
from db.tables.analyses import analyses, analysis_figures, figure_builds

Rows = Sequence[Row[Any]]


def recent(connection: Connection, chosen: int | None = None) -> Rows:
    """Return the latest 50 rows of the public view `analyses` and the chosen one, newest first."""
    query = text("""
        SELECT * FROM public.analyses
        WHERE analysis_id = :chosen OR analysis_id IN (SELECT analysis_id FROM store.analyses ORDER BY 1 DESC LIMIT 50)
        ORDER BY analysis_id DESC
    """)
    return connection.execute(query, {"chosen": chosen}).all()


def groups(connection: Connection, analysis: StoredAnalysis) -> Rows:
    """Return every group with its `key`, and the `artworks` and `figures` that its ellipses use.

    The last is None if it has no contour either.
    """
    query = text("""
        SELECT analysis_id, group_id, slot, grouped_by, group_name,
               grouped_by || '=' || coalesce(group_name, '') AS key,
               coalesce(e.artworks, 0) AS artworks, coalesce(e.figures, c.figures) AS figures
        FROM store.named_groups g
        LEFT JOIN (SELECT group_id, max(artworks) AS artworks, max(figures) AS figures FROM store.joint_ellipses
                   WHERE analysis_id = :basis GROUP BY 1) e USING (group_id)
        LEFT JOIN (SELECT group_id, 0 AS figures FROM store.group_contours WHERE analysis_id = :basis
                   UNION SELECT group_id, 0 FROM store.group_proportions WHERE analysis_id = :basis) c USING (group_id)
        WHERE analysis_id = :id ORDER BY group_id
    """)
    return connection.execute(query, {"id": analysis.analysis_id, "basis": analysis.basis_id}).all()


def members(
    connection: Connection, analysis: StoredAnalysis, group: Row[Any], *conditions: ColumnElement[bool]
) -> Integers:
    """Return the rising ids of the figures in a row of `groups` that meet the conditions below."""
    query = select(analysis_figures.c.figure_id).where(
        analysis_figures.c.analysis_id == analysis.basis_id,
        analysis_figures.c.group_ids[group.slot] == group.group_id,
        *conditions,
    )
    (figure_ids,) = copy_out(connection, query, [(np.int64, ())])
    return np.sort(figure_ids)


def treated(part: Part, reason: str, analysis: StoredAnalysis) -> ColumnElement[bool]:
    """Return the condition that a part gave a figure this reason, as the analysis stored it, or "used"."""
    code = select(func.array_position(analyses.c.reasons, reason) - 1).filter_by(analysis_id=analysis.analysis_id)
    return analysis_figures.c[f"{part}_reason"] == code.scalar_subquery()


def showing(joint: str) -> ColumnElement[bool]:
    """Return the condition that a figure counts in a joint's ellipse."""
    counts = analysis_figures.c.ellipse_joints.bitwise_and(1 << JOINT[joint]) > 0
    # Postgres counts from 1, and takes NaN to equal itself.
    x = analysis_figures.c.pose[2 * JOINT[joint] + 1]
    return func.coalesce(counts, x != float("nan"))


def measuring(measure: str, age: str, drapery: str) -> ColumnElement[bool]:
    """Return the condition that a figure of this age and drapery gave a measure of proportion."""
    return exists().where(
        figure_builds.c.analysis_id == analysis_figures.c.analysis_id,
        figure_builds.c.figure_id == analysis_figures.c.figure_id,
        is_of(age, drapery),
        has_measure(measure),
    )


def clusters_of(connection: Connection, figure_id: int) -> Rows:
    """Return a figure's whole-body and upper-body cluster, each in the latest analysis that gave it one."""
    query = text("""
        SELECT DISTINCT ON (c.is_upper) c.*, nullif(f.rarity, 'NaN') AS rarity, f.is_sure,
               (SELECT count(*) FROM store.pose_clusters k
                WHERE (k.analysis_id, k.is_upper) = (c.analysis_id, c.is_upper)) AS cut
        FROM store.analyses a CROSS JOIN (VALUES (false), (true)) AS body (is_upper)
        CROSS JOIN LATERAL (
            SELECT cluster FROM store.pose_cluster_members m
            WHERE (m.analysis_id, m.is_upper, m.figure_id) = (a.analysis_id, body.is_upper, :id)
            UNION ALL
            SELECT cluster FROM store.pose_cluster_visitors v
            WHERE (v.analysis_id, v.is_upper, v.figure_id) = (a.analysis_id, body.is_upper, :id)
            LIMIT 1
        ) m
        JOIN store.pose_clusters c ON (c.analysis_id, c.is_upper, c.cluster) = (a.analysis_id, body.is_upper, m.cluster)
        JOIN store.analysis_figures f ON f.analysis_id = coalesce(a.cut_from, a.analysis_id) AND f.figure_id = :id
        ORDER BY c.is_upper, a.analysis_id DESC
    """)
    return connection.execute(query, {"id": figure_id}).all()
