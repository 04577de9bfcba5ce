"""The sections that open a report: what was found, and what the model gets wrong."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Row

from artpose.analysis.corpus import ALL, YEARS
from artpose.analysis.features import Body
from artpose.analysis.reasons import CLUSTER_PARTS
from artpose.models.known_errors import KNOWN_ERRORS, MEASURED_MODELS
from db.analyses import findings
from db.analyses.proportions import is_scaled_by_torso
from orchestrator.report.blocks import Block, Finding, Section
from orchestrator.report.context import Count, Group, ReportContext
from orchestrator.report.proportion_findings import PROPORTION_LIMITS, proportion_findings
from orchestrator.terminal import counted

_MAX_CLAIMS = 3
_TILES = 4
_MIN_ARTWORKS = 10
_KINDS = {"whole": "whole pose", "upper": "pose of head and arms"}


def summary_section(report: ReportContext) -> Section | None:
    """What the report rests on, and a few results, each with its size, its interval and some of its figures."""
    if not report.groups:
        return None
    blocks: list[Block] = [*proportion_findings(report), *_commonest_pose(report), *_claims(report)]
    blocks = blocks or ["There are too few works here to say anything of them as a whole."]
    return Section("Summary", [_describe_scope(report), *blocks])


def _describe_scope(report: ReportContext) -> str:
    totals = report.totals
    artists = f" by {counted(totals.artists, 'artist')}" if totals.artists else ""
    return (
        f"This report is about {Count(totals.figures, totals.works)}{artists}. Of these figures, "
        f"{report.used('clusters').figures:,} show enough for a whole pose and {report.used('contours').figures:,} "
        "for proportions. The next section says how far their readings can be trusted."
    )


def _share(row: Row[Any]) -> str:
    return f"{row.share:.0%} (95% interval {row.share_low:.0%} to {row.share_high:.0%})"


def _title(cluster: Row[Any]) -> str:
    return f"“{cluster.name}” (cluster {cluster.cluster})" if cluster.name else f"cluster {cluster.cluster}"


def _commonest_pose(report: ReportContext) -> Iterator[Finding]:
    for body, part in CLUSTER_PARTS.items():
        used = report.used(part)
        if used.artworks < _MIN_ARTWORKS:
            continue
        clusters = {row.cluster: row for row in report.results.clusters(body)}
        largest = max(report.results.rows("cluster_groups", body=body, grouped_by=ALL), key=lambda row: row.share)
        cluster = clusters[largest.cluster]
        text = (
            f"The commonest kind of {_KINDS[body]} is {_title(cluster)}: {_share(largest)} of the poses in "
            f"{used.artworks:,} works, where every work weighs the same. It has "
            f"{Count(largest.figures, largest.artworks)}."
        )
        slices = sum(bool(row.continuum) for row in clusters.values())
        if slices and len(clusters) > 1:
            which = "All" if slices == len(clusters) else f"{slices:,} of the"
            are = "is a slice of a continuum, not a type" if slices == 1 else "are slices of a continuum, not types"
            text += f" {which} {counted(len(clusters), 'cluster')} {are}."
        tiles = [figure.tile(body=body) for figure in report.pictures.load(cluster.typical[:_TILES])]
        yield Finding(text, tiles, ["cluster_groups"])
        return


def _claims(report: ReportContext) -> Iterator[Block]:
    if report.totals.works < _MIN_ARTWORKS:
        return
    if report.totals.sure is None:
        yield (
            "This analysis did not ask whether a group's liking for a pose rests on unsure readings or on one artist, "
            "so none is claimed here. The default method of artpose analyse does."
        )
        return
    rows = findings.beyond_chance(report.results)
    claims = [row for row in rows if row.over_represented]
    shown = _varied(claims)
    yield from (_claim(report, row) for row in shown)

    sentences = []
    if not claims:
        sentences.append("No artist, style or other group is shown to favour a kind of pose.")
    elif len(claims) > len(shown):
        sentences.append(f"cluster_groups.csv has {counted(len(claims) - len(shown), 'more such finding')}.")
    for objection, count in sorted(Counter(row.objection for row in rows if row.objection).items()):
        sentences.append(f"Not claimed, though beyond chance: {counted(count, 'difference')} resting on {objection}.")
    if sentences:
        yield " ".join(sentences)


def _varied(claims: Sequence[Row[Any]]) -> list[Row[Any]]:
    """Choose the surest claims, one for a group, and one for each column before a second for any."""
    by_group: dict[str, Row[Any]] = {}
    for claim in claims:
        by_group.setdefault(claim.group_name, claim)
    rank_in_column: Counter[str] = Counter()
    ranked = []
    for place, claim in enumerate(by_group.values()):
        rank_in_column[claim.grouped_by] += 1
        ranked.append((rank_in_column[claim.grouped_by], place, claim))
    return [claim for _, _, claim in sorted(ranked)[:_MAX_CLAIMS]]


def _claim(report: ReportContext, claim: Row[Any]) -> Finding:
    body: Body = claim.body
    cluster = next(row for row in report.results.clusters(body) if row.cluster == claim.cluster)
    works = report.used(CLUSTER_PARTS[body], Group(claim.grouped_by, claim.group_name)).artworks
    subject = claim.group_name if claim.grouped_by in (YEARS, "artist") else f"{claim.group_name} ({claim.grouped_by})"
    without_artist = "" if claim.p_without_artist is None else ", and without the artist who gives most of them"
    text = (
        f"Among the {works:,} works of {subject} that show a {_KINDS[body]}, {_title(cluster)} is "
        f"{claim.share / claim.expected:.1f} times as common as usual: {_share(claim)} against {claim.expected:.0%}. "
        f"That rests on {Count(claim.figures, claim.artworks)}. It holds among the surely read alone{without_artist}."
    )
    figures = report.pictures.load(findings.figures_behind(report.results, body, claim, _TILES))
    return Finding(text, [figure.tile(body=body) for figure in figures], ["cluster_groups"])


def limits_section(report: ReportContext) -> Section | None:
    """What the readings get wrong, and how many of these are sure."""
    if not report.groups:
        return None
    models = set((report.record.model or "").split(", ")) - {"", "person"}
    blocks = []
    if models & MEASURED_MODELS:
        blocks.append(f"A model read these figures. {KNOWN_ERRORS}")
    if models - MEASURED_MODELS:
        others = ", ".join(sorted(models - MEASURED_MODELS))
        blocks.append(f"These figures, or some, are from {others}, whose errors artpose has not measured.")
    if report.used("contours").figures and is_scaled_by_torso(report.results):
        blocks.append(PROPORTION_LIMITS)
    guesses = (
        "Drapery, age, posture and the way a figure faces are a model's guesses too, unless a person gave them. "
        "It sometimes takes a front for a back. Intervals allow for the choice of works, but not for an "
        "error that the model makes throughout a style."
    )
    totals = report.totals
    if totals.sure is not None:
        guesses += (
            f" Of the {counted(totals.figures, 'figure')}, {totals.sure:,} are surely read. Only those can be called "
            "rare, and a claim about a pose must hold among them alone."
        )
    return Section("What the model gets wrong", [*blocks, guesses])
