"""Write an analysis's methods, from its own parameters and counts, with full references."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from artpose import references
from artpose.analysis.corpus import ALL, PUBLISHED, YEARS
from artpose.analysis.ellipses import NOSE_TO_NECK, TORSO_LENGTH
from artpose.analysis.photographs import PHOTOGRAPHS_GROUP
from artpose.analysis.proportions import METHOD_MARGIN
from artpose.analysis.trimmed_means import MIN_ARTWORKS
from artpose.deposit.privacy import TRAINED_WEIGHTS
from artpose.models.known_errors import KNOWN_ERRORS, MEASURED_MODELS
from artpose.references import Reference
from artpose.skeleton import VITRUVIAN_HEAD, VITRUVIAN_TORSO

NEEDED_TABLES = ("analysis_figures", "analysis_counts", "proportions", "clusters", "upper_clusters")

_GLOSSES = {
    "period": " (the catalogue's, or else the century)",
    YEARS: " (equal spans of the works' dates)",
}


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _quoted(text: str) -> str:
    """Return users' text as code, in which Markdown gives no sign a meaning."""
    return "`" + " ".join(text.replace("`", "'").split()) + "`"


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def methods_text(record: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> str:
    """Return Markdown, given the contents of analysis.json and the `NEEDED_TABLES`."""
    writer = _Writer(record, tables)
    parts = (writer.corpus, writer.readings, writer.ellipses, writer.proportions, writer.clusters, writer.claims)
    paragraphs = [" ".join(sentences) for part in parts if (sentences := part())]
    cited = [f"- {reference}" for reference in sorted(writer.cited, key=str)]
    return "\n\n".join(["# Methods", *paragraphs, "## References", "\n".join(cited)]) + "\n"


class _Writer:
    """Each public method returns the sentences of a paragraph.

    What the methods were is told from the stored results, since the first release's differ from today's.
    """

    def __init__(self, record: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> None:
        self.cited: set[Reference] = set()
        self._record = record
        self._parameters = record["parameters"]
        self._tables = tables
        self._counts = tables["analysis_counts"]
        self._is_paper = self._parameters["method"] == "paper"
        self._asks_if_sure = bool(tables["analysis_figures"]["is_sure"].notna().any())
        proportions = tables["proportions"]
        published = proportions[proportions["grouped_by"] == PUBLISHED]
        self._is_scaled_by_torso = PHOTOGRAPHS_GROUP in set(published["group_name"])

    def _cite(self, *works: Reference) -> str:
        self.cited.update(works)
        return f"({'; '.join(work.short for work in works)})"

    def _used(self, part: str) -> str | None:
        """Return such as "12 figures in 5 works", or None if the part used none."""
        counts = self._counts
        rows = counts[(counts["grouped_by"] == ALL) & (counts["part"] == part) & counts["reason"].isna()]
        if rows.empty:
            return None
        return f"{_counted(rows['figures'].sum(), 'figure')} in {_counted(rows['artworks'].sum(), 'work')}"

    def corpus(self) -> list[str]:
        record = self._record
        totals = record["totals"]
        method = "which we followed" if self._is_paper else "from which those described below depart"
        software = references.software(record["artpose"], int(record["created"][:4]))
        sentences = [
            f"We analysed {_counted(totals['figures'], 'human figure')} in {_counted(totals['works'], 'work')} "
            f"with artpose {record['artpose']} {self._cite(software)}, as analysis {record['analysis_id']} of "
            f"{record['created'][:10]}.",
            "Works in which no figure was found are not counted.",
            "The software starts from the methods of a study of the body in Western art "
            f"{self._cite(references.BODY_REPRESENTATIONS)}, {method}.",
        ]
        if self._parameters["where"]:
            conditions = _listed([_quoted(condition) for condition in self._parameters["where"]])
            sentences.append(f"The figures were selected by {conditions}.")
        if totals["second_pictures"]:
            second = _counted(totals["second_pictures"], "further picture")
            sentences.append(f"Each work counts once, which left out {second}.")
        if self._parameters["with_natural"]:
            sentences.append("Any photographs in the archive were analysed together with the works of art.")
        if totals["photographed_figures"]:
            photographed = _counted(totals["photographed_figures"], "figure")
            sentences.append(f"For comparison, {photographed} in photographs were measured apart.")
        columns = [_quoted(column) + _GLOSSES.get(column, "") for column in record["grouped_by"]]
        if columns:
            sentences.append(f"Results were grouped by {_listed(columns)}.")
        sentences.append("All intervals are at 95% and take the work, not the figure, as their unit.")
        return sentences

    def readings(self) -> list[str]:
        models = self._record["models"]
        sentences = [self._describe_model(model, is_alone=len(models) == 1) for model in models]
        if any(model["name"] in MEASURED_MODELS for model in models):
            sentences.append(KNOWN_ERRORS)
        corrected = sum(model.get("corrected", 0) for model in models)
        if corrected:
            sentences.append(f"People corrected {_counted(corrected, 'figure')}.")
        if self._is_scaled_by_torso:
            sentences.append("Posture, view and age are a model's readings, unless a label was given.")
        sentences.append("Drapery is a label or a classifier's guess; gender is never guessed.")
        sentences.append("[Say how you checked the readings.]")
        return sentences

    def _describe_model(self, model: Mapping[str, Any], is_alone: bool) -> str:
        name = model["name"]
        subject = "The figures were"
        if not is_alone:
            subject = f"{_counted(model['figures'], 'figure')} {'was' if model['figures'] == 1 else 'were'}"
        version = f" (version {model['version']})" if model["version"] else ""
        if name == "person":
            return f"{subject} added by people."
        if name == "openpose":
            return f"{subject} imported from files in the format of OpenPose {self._cite(references.OPENPOSE)}."
        if model.get("made_by") == "import":
            return f"{subject} imported from files in the format {_quoted(name)}."
        found = f"{subject} found, and joints and body parts read, by"
        if name == "densepose":
            return f"{found} DensePose {self._cite(references.DENSEPOSE)} with Keypoint R-CNN{version}."
        if name not in ("default", "accurate", "vitpose", TRAINED_WEIGHTS):
            return f"{subject} read by {_quoted(name)}{version}."
        title = f"artpose's model with {name}" if name == TRAINED_WEIGHTS else f"artpose's model {_quoted(name)}"
        joints = f", with joints by ViTPose {self._cite(references.VITPOSE)}" if name == "vitpose" else ""
        backbone = f"adapters on DINOv2 {self._cite(references.DINOV2)}"
        if name == TRAINED_WEIGHTS:
            return f"{found} {title}{version}: {backbone}. [Say what the weights were trained on.]"
        return (
            f"{found} {title}{version}: {backbone}, trained on People-Art {self._cite(references.PEOPLE_ART)}, "
            f"COCO {self._cite(references.COCO)} and pictures from WikiArt, LSP-extended and PASCAL-Person-Part"
            f"{joints}."
        )

    def ellipses(self) -> list[str]:
        used = self._used("ellipses")
        if not used:
            return []
        scale = f"a nose-to-neck distance of {NOSE_TO_NECK}" if self._is_paper else f"a torso of {TORSO_LENGTH}"
        sentences = [
            f"For the joint ellipses ({used}), each pose was centred on the neck, turned upright and scaled to "
            f"{scale} normalised pixels."
        ]
        if self._asks_if_sure:
            sentences.append(
                "All were taken as if seen from the front: a figure clearly seen from behind was mirrored, and the "
                "limb further to the picture's left then counted as its right."
            )
        else:
            sentences.append("Left and right are the figure's own, as they were read.")
        sentences.append(
            "An ellipse spans half a standard deviation, and its intervals come from leaving out one work at a time "
            "(the jackknife)."
        )
        return sentences

    def proportions(self) -> list[str]:
        used = self._used("contours")
        if not used:
            return []
        drapery = "together" if self._parameters["mix_drapery"] else "apart"
        if not self._is_scaled_by_torso:
            by_gender = " (62 for men and 58 for women)" if self._is_paper else ""
            return [
                f"For the proportions ({used}), each segment was the rectangle around its mask, scaled to a head of "
                f"{VITRUVIAN_HEAD} Vitruvian units{by_gender}.",
                "A group's size is the mean of its figures', with the jackknife's interval.",
                f"Draped and undraped figures were averaged {drapery}.",
            ]
        return [
            f"For the proportions ({used}), lengths were taken between joints and widths between painted edges, "
            f"without foreshortened or unsure limbs, and scaled to a torso of {VITRUVIAN_TORSO} Vitruvian units.",
            f"Stature takes the usual shares for neck and foot {self._cite(references.BODY_SEGMENTS)}.",
            "A group's value is the mean of the logarithms between the 20th and 80th percentiles (for limbs' "
            f"lengths, the 50th and 90th), with one vote for each work, and needs {MIN_ARTWORKS} works.",
            f"Its interval is that of a trimmed mean {self._cite(references.TRIMMED_MEANS)}, with an allowance "
            f"of {METHOD_MARGIN:.0%} for posture, view and dress added in quadrature.",
            f"Children were averaged apart from adults; draped and undraped figures were averaged {drapery}.",
            f"The built-in photographs are from COCO {self._cite(references.COCO)}.",
        ]

    def clusters(self) -> list[str]:
        trees = [
            f"{kind} ({self._used(part)}) into {_counted(len(self._tables[part]), 'cluster')}"
            for part, kind in {"clusters": "whole poses", "upper_clusters": "upper bodies"}.items()
            if self._used(part)
        ]
        if not trees:
            return []
        if self._is_paper:
            sentences = ["Poses were described by 13 joint angles, 0 where missing, and clustered by complete linkage."]
        else:
            top = ", within branches that repeated 2-means splits had made first" if self._asks_if_sure else ""
            sentences = [
                "Poses were described by the directions of their bones, with missing ones estimated from the rest, and "
                f"clustered by Ward's criterion {self._cite(references.WARD)}{top}; in large branches it is "
                "approximated within cells of k-means."
            ]
        if self._parameters["mirror"]:
            sentences.append("A pose and its mirror image counted as one.")
        choice = "chosen by stability" if self._parameters["clusters"] is None else "a parameter"
        sentences.append(f"We cut {_listed(trees)}; the number was {choice}.")
        if self._record["cut_from"]:
            sentences.append(f"This is a later cut of the trees of analysis {self._record['cut_from']}.")
        stability = pd.concat([self._tables[part]["stability"] for part in ("clusters", "upper_clusters")]).dropna()
        if len(stability):
            sentences.append(
                "The clusters' stability, the mean Jaccard overlap over resamples of the works "
                f"{self._cite(references.CLUSTER_STABILITY)}, ran from {stability.min():.2f} to {stability.max():.2f}."
            )
        return sentences

    def claims(self) -> list[str]:
        if not self._used("clusters") and not self._used("upper_clusters"):
            return []
        objections = ""
        if self._asks_if_sure:
            objections = (
                ", and under 0.01 among the surely read figures and, for a group that is not itself an artist, "
                "without its leading artist"
            )
        return [
            "In a cluster's share of a group, each work has one vote, which its figures divide; the interval is a "
            f"score interval {self._cite(references.WILSON)}.",
            "A group counts as over-represented if a one-sided binomial test gives p under 0.05 after correction for "
            f"all pairs of a group and a cluster in that tree {self._cite(references.HOLM)}{objections}.",
        ]
