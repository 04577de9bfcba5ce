"""What `train` and `evaluate` share: read the labels that their options name, set up a trainer, and save its charts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.text import Text
from sqlalchemy import Connection

from artpose.characters.dataset_builder import MAX_EXAMPLES, DatasetContents, build_dataset, require_few_enough
from artpose.characters.labels import Labelled, read_labels
from artpose.characters.methods import Method, TrainingOptions
from artpose.characters.second_look import WITHOUT_SIGLIP
from artpose.characters.trainer import Trainer
from artpose.errors import ArtposeError
from artpose.words import siglip
from db.characters import examples
from db.labels import CHARACTER, GENDER
from db.selection import Selection
from db.words import second_look
from orchestrator.commands.characters.options import chart_folder, output_file, unused_path
from orchestrator.session import database

Progress = Callable[[str], None]


@dataclass(frozen=True)
class LabelSource:
    """A file of labels or, with no `file`, the database. The other fields are the options of the same names."""

    file: Path | None
    field: str | None
    pictures: Path | None
    kind: str | None
    where: Sequence[str]
    only: Sequence[str]
    none: Sequence[str]

    def read(self) -> tuple[Labelled, str]:
        """Return the examples, and their kind of label."""
        if self.kind and self.kind.lower() == GENDER:
            raise ArtposeError(
                "A figure's gender is what a person supplied; no classifier guesses it. Use another --kind."
            )
        if self.file and self.where:
            raise ArtposeError("--where selects among the labels in the database. Leave out either it or the file.")
        if self.file:
            kind = self.kind or CHARACTER
            labelled = read_labels(self.file, self.field, self.pictures)
        else:
            with database() as engine, engine.connect() as connection:
                kind = self.kind or _usual_kind(connection)
                labelled = examples.labelled(connection, kind, Selection.parse(self.where))
        return labelled.chosen(self.only, self.none), kind


def _usual_kind(connection: Connection) -> str:
    try:
        return examples.usual_kind(connection)
    except ArtposeError as error:
        raise ArtposeError(f"{error} `artpose import labels` adds labels, and --kind chooses their kind.") from None


@contextmanager
def status_line() -> Iterator[Progress]:
    """Yield a function that shows a line of news on the terminal, which is gone afterwards."""
    with Console(stderr=True).status("Starting") as status:
        yield lambda news: status.update(Text(news))


def contents_for(methods: Sequence[Method]) -> DatasetContents:
    """Return what a dataset must hold for these methods."""
    regions = {method.region for method in methods if method.reads_pictures}
    return DatasetContents(regions, paintings=any(method.uses_photographs for method in methods))


def build_trainer(
    labelled: Labelled,
    methods: Sequence[Method],
    options: TrainingOptions,
    photographs: Path | None,
    models: str,
    progress: Progress,
) -> Trainer:
    """Read the pictures into a trainer's datasets. Whatever is wrong with the options is said before the first."""
    if options.vggface2 or options.adain:
        _check_weights(options)
    if options.exhaustive and any(example.label is None for example in labelled.examples):
        raise ArtposeError("--exhaustive says that every figure has a label, and --none that some have not. Drop one.")
    if len(labelled.labels) == 1 and (options.exhaustive or not all(method.is_default for method in methods)):
        raise ArtposeError(
            f"--exhaustive and the paper's methods choose among labels, and {labelled.labels[0]} is the only one. "
            "Leave out those options, or label some other figures too."
        )
    has_photographs = photographs is not None
    applicable = [each for each in methods if not options.why_not_applicable(each, has_photographs=has_photographs)]
    contents = contents_for(applicable)
    people = None
    if photographs and contents.paintings:
        people = _read_photographs(photographs, options.mapping, labelled.labels)

    if labelled.labels and not options.exhaustive:
        labelled, has_vectors = _prepare_for_gate(labelled, options, progress)
        contents = replace(contents, vectors=has_vectors, bystanders=True)
    dataset = build_dataset(labelled, contents, models=models, progress=progress)
    for region in {method.region for method in methods}:
        dataset.require_enough(region)
    if people is None:
        return Trainer(dataset, options, None, progress)

    regions = {method.region for method in methods if method.uses_photographs}
    crops_only = DatasetContents(regions, embeddings=False, found_figures=False)
    photograph_set = build_dataset(people, crops_only, models=models, progress=progress)
    for region in regions:
        photograph_set.require_enough(region)
    dataset = replace(dataset, notes=dataset.notes + photograph_set.notes)
    return Trainer(dataset, options, photograph_set, progress)


def _prepare_for_gate(labelled: Labelled, options: TrainingOptions, progress: Progress) -> tuple[Labelled, bool]:
    """Add what the database has for its own examples. Return them, and whether SigLIP's vectors can be had."""
    if labelled.examples[0].stored:
        require_few_enough(labelled)
        with database() as engine, engine.connect() as connection:
            labelled = examples.with_bystanders(connection, labelled, MAX_EXAMPLES)
            if not options.quick:
                labelled = second_look.with_vectors(connection, labelled, progress)
        return labelled, labelled.examples[0].vectors is not None
    if options.quick:
        return labelled, False
    try:
        siglip.model_folder()
    except siglip.ModelUnavailableError as error:
        return replace(labelled, notes=(f"{WITHOUT_SIGLIP} {error}", *labelled.notes)), False
    return labelled, True


def _check_weights(options: TrainingOptions) -> None:
    # These import torch, which training on stored embeddings does without.
    from artpose.characters.paper.adain import load_transfer
    from artpose.characters.paper.resnet import ResNet

    load_transfer(options.adain)
    if options.vggface2:
        ResNet.load(options.vggface2)


def _read_photographs(file: Path, mapping: Mapping[str, str], characters: tuple[str, ...]) -> Labelled:
    people = read_labels(file)
    if not mapping:
        return people
    people = people.renamed(mapping, keep_others=False).unified(characters)
    if people.labels != characters:
        raise ArtposeError(
            f"--map leads to {', '.join(people.labels)}, and the characters are {', '.join(characters)}. "
            "Map a label of the photographs onto each character."
        )
    return people


def save_charts(trainer: Trainer, results: list[dict[str, Any]], out: Path | None, name: str) -> Path:
    """Save the paper's Figures 3, 5 and 6, as far as there is anything to show, and return their folder."""
    # This imports matplotlib, and most runs draw nothing.
    from artpose.characters import charts

    by_method = [result for result in results if not result.get("learner")]
    with_curves = [result for result in by_method if "curves" in result]
    with_matrix = [result for result in by_method if "confusion_matrix" in result]
    drawn = {}
    if trainer.restyled_samples is not None:
        drawn["restyled.png"] = charts.restyled_samples(trainer.restyled_samples)
    if with_curves:
        drawn["curves.png"] = charts.learning_curves(with_curves)
    if with_matrix:
        drawn["confusion.png"] = charts.confusion_matrices(trainer.dataset.labels, with_matrix)

    folder = chart_folder(out, name)
    for file_name, chart in drawn.items():
        file = unused_path(folder / file_name) if out else folder / file_name
        with output_file(file):
            charts.save(chart, file)
    return folder
