"""The sections of the report, in order.

To add one, write a function from a `ReportContext` to a `Section`, or to None if it has nothing to show, and list it
here before `method_section`.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from orchestrator.report.blocks import Section
from orchestrator.report.context import ReportContext
from orchestrator.report.sections.characters import characters_section
from orchestrator.report.sections.clusters import niche_section, upper_clusters_section, whole_clusters_section
from orchestrator.report.sections.comparisons import over_time_section, photographs_section
from orchestrator.report.sections.contours import contours_section
from orchestrator.report.sections.ellipses import ellipses_section
from orchestrator.report.sections.findings import limits_section, summary_section
from orchestrator.report.sections.provenance import intake_section, method_section, overlays_section

_Sections: TypeAlias = Sequence[Callable[[ReportContext], Section | None]]

STATISTICS: _Sections = (
    ellipses_section,
    contours_section,
    whole_clusters_section,
    upper_clusters_section,
    over_time_section,
    photographs_section,
)
"""The sections that can be made from the analysis alone, without `shows_paintings`."""

SECTIONS: _Sections = (
    summary_section,
    limits_section,
    overlays_section,
    *STATISTICS,
    niche_section,
    characters_section,
    intake_section,
    # Last, since it counts the pictures that the others could not load.
    method_section,
)
