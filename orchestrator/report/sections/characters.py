"""The section on who the figures are, by each classifier that has named some of them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from artpose.characters.classifier import DRAPERY
from artpose.characters.forecast import StrangerRate
from artpose.characters.methods import Method
from artpose.characters.positions import ARMS, PLACES, ClassifiedFigures
from artpose.plots.chart import Numbers
from artpose.plots.intervals import IntervalRow, interval_plate
from db.characters import classifiers, scoring
from db.characters.positions import load_classified_figures
from db.selection import Selection
from orchestrator.report.blocks import Block, ChartBlock, Section, Table
from orchestrator.report.context import Count, ReportContext, figure_numbers

_EXAMPLES_PER_LABEL = 6
_MAX_PICTURED_LABELS = 6


def characters_section(report: ReportContext) -> Section | None:
    """Where each classifier's characters stand, how they hold their arms, and some of the figures."""
    connection = report.results.connection
    blocks: list[Block] = []
    for number, (name, info) in enumerate(classifiers.load_infos(connection).items()):
        if name == DRAPERY:
            continue
        classified = load_classified_figures(connection, info, report.results.analysis.basis_id)
        if not len(classified.figure_ids):
            continue
        stem = f"characters_{number}"
        blocks.append(_describe_classifier(report, info, classified))
        blocks.append(_positions_table(report, name, classified, stem))
        blocks.append(_arms_chart(report, name, classified, stem))
        blocks += _example_charts(report, name, classified, stem)
    if not blocks:
        return None
    preface = (
        "These are a model's answers, as they stood when this page was written. They are not part of the analysis."
    )
    return Section("Characters", [preface, *blocks])


def _count(classified: ClassifiedFigures) -> Count:
    return Count(len(classified.figure_ids), len(np.unique(classified.artworks)))


def _describe_classifier(report: ReportContext, info: classifiers.ClassifierInfo, classified: ClassifiedFigures) -> str:
    record = info.record
    method = Method(info.method, info.region).title
    examples = Count(sum(record["examples"].values()), record["artworks"])
    sentences = [f"“{info.name}” (method {method}, on the {info.region}) was taught with {examples}."]
    if "pictures" in record:
        taught = _count(classified.only(classified.is_taught))
        others = _count(classified.only(~classified.is_taught))
        sentences.append(f"Here it names {taught} that taught it, and {others} that did not.")
    else:
        sentences.append(f"It names {_count(classified)} here, among which may be the works that taught it.")
    evaluation = record.get("evaluation")
    if evaluation and len(info.labels) > 1:
        accuracy = evaluation["balanced_accuracy"]
        low, high = evaluation["intervals"]["balanced_accuracy"]
        sentences.append(
            f"Told that a held-out figure is one of them, it chooses with a balanced accuracy of {accuracy:.2f} "
            f"({low:.2f}–{high:.2f})."
        )
    rate = StrangerRate.of(record)
    if rate:
        figures = scoring.tally(report.results.connection, info.name, [Selection()]).other_figures
        sentences.append(
            f"It names {(evaluation or record)['named']:.0%} of the characters held out, and {rate} of painted "
            f"figures at large. That would be {rate.among(figures)} strangers among the {figures:,} figures of the "
            "archive's other works, and more where many resemble those that taught it: look before you cite."
        )
    elif record["named"] is not None:
        sentences.append(
            f"It names {record['named']:.0%} of the characters held out, and a few in a hundred of other figures, "
            "who can be most of what it names. Its probabilities do not allow for that; train it again."
        )
    return " ".join(sentences)


def _positions_table(report: ReportContext, classifier: str, classified: ClassifiedFigures, stem: str) -> Table:
    members = zip(
        classified.figure_ids.tolist(),
        classified.artworks.tolist(),
        [classified.labels[choice] for choice in classified.choices],
        classified.probabilities.astype(float).round(4).tolist(),
        [classifier] * len(classified.figure_ids),
        classified.is_taught.tolist(),
        strict=True,
    )
    columns = ["figure_id", "artwork_id", "label", "probability", "source", "training_work"]
    table = report.save_table(stem, columns, members)
    header = ["Label", "Figures", "Works", *(f"In the {place} third" for place in PLACES), "Median probability"]
    rows = []
    for is_taught, suffix in ((False, ""), (True, ", in training works")):
        part = classified.only(classified.is_taught == is_taught)
        for index, counts in enumerate(part.places().tolist()):
            probabilities = part.probabilities[part.choices == index]
            if len(probabilities) or not is_taught:
                median = f"{np.median(probabilities):.0%}" if len(probabilities) else ""
                rows.append((part.labels[index] + suffix, *counts, median))
    places = report.save_table(f"{stem}_places", header, rows)
    return Table(f"{classifier}: who stands where.", header, rows, [places, table])


def _arms_chart(report: ReportContext, classifier: str, classified: ClassifiedFigures, stem: str) -> ChartBlock:
    arms = classified.arms()
    rows = []
    for label, intervals in zip(classified.labels, arms.tolist(), strict=True):
        for angle, interval in zip(ARMS, intervals, strict=True):
            rows.append((label, angle, *(round(degrees, 1) for degrees in interval)))
    numbers = Numbers(["label", "angle", "degrees", "low", "high"], rows)
    table = report.save_table(f"{stem}_arms", *numbers)
    by_label = [IntervalRow(label, own) for label, own in zip(classified.labels, arms, strict=True)]
    plate = interval_plate(by_label, [angle.replace("_", " ") for angle in ARMS], "not seen")
    caption = (
        "Mean angles in degrees, with 95% intervals over works, "
        "training works included. A straight elbow is 180; so is the shoulder of an arm held out sideways."
    )
    return report.chart(f"{stem}-arms", f"{classifier}: how they hold their arms", plate, numbers, caption, [table])


def _example_charts(
    report: ReportContext, classifier: str, classified: ClassifiedFigures, stem: str
) -> Iterator[ChartBlock]:
    probabilities = dict(zip(classified.figure_ids.tolist(), classified.probabilities.tolist(), strict=True))
    others = classified.only(~classified.is_taught)
    figure_counts = np.bincount(others.choices, minlength=len(others.labels))
    commonest_first = np.argsort(-figure_counts, kind="stable")
    for index in commonest_first[:_MAX_PICTURED_LABELS]:
        label = others.labels[index]
        ids = others.spread_of_figures(index, _EXAMPLES_PER_LABEL)
        if not ids:
            continue
        figures = report.pictures.load(ids)
        own = [round(probabilities[figure_id], 4) for figure_id in ids]
        tiles = [
            replace(figure.tile(), title=f"{probability:.0%}: {figure.title}")
            for figure, probability in zip(figures, own, strict=True)
        ]
        caption = "From the likeliest to the least likely, one from a work."
        if classified.is_taught.any():
            caption += " Training works are left out."
        numbers = figure_numbers(figures, label=[label] * len(ids), probability=own)
        title = f"{classifier}: figures named {label}"
        yield report.tile_chart(f"{stem}-{label}", title, tiles, _EXAMPLES_PER_LABEL, numbers, caption)
