"""Name things for people: an artwork from its row of the public view `artworks`, an analysis and its groups."""

from typing import Any

from artpose.analysis.corpus import ALL, NATURAL, NATURAL_GENDER, PUBLISHED
from artpose.analysis.photographs import PHOTOGRAPHS_GROUP
from db.analyses.snapshots import StoredAnalysis


def artwork_title(artwork: Any) -> str:
    return str(artwork.title or artwork.file)


def artist_name(artwork: Any) -> str:
    """Return the artist with any attribution, such as "Workshop of Giotto"."""
    attribution = (artwork.attribution or "").capitalize()
    return " ".join(part for part in (attribution, artwork.artist) if part)


def artwork_date(artwork: Any) -> str:
    if artwork.date_text:
        return str(artwork.date_text)
    return "" if artwork.year is None else str(artwork.year)


def group_name(group: Any) -> str:
    """Name a group for the explorer, from a row with its `grouped_by` and `group_name`."""
    if group.grouped_by == ALL:
        return "All figures"
    if group.group_name is None:
        return f"No {group.grouped_by} recorded"
    if group.grouped_by == PUBLISHED:
        return f"{'Built-in' if group.group_name == PHOTOGRAPHS_GROUP else 'The paper’s'} {group.group_name}"
    if group.grouped_by in (NATURAL, NATURAL_GENDER):
        return f"{group.group_name} (photographs)"
    return str(group.group_name)


def analysis_source(analysis: StoredAnalysis) -> str:
    """Say where a saved chart is from."""
    where = analysis.parameters.where
    only = f", of the figures with {'; '.join(where)}" if where else ""
    return f"artpose, analysis {analysis.analysis_id}{only}."
