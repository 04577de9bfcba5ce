"""`artpose characters explain`."""

from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from sqlalchemy import Connection

from artpose.characters.charts import Tile, save, tile_sheet
from artpose.characters.classifier import EMBEDDING_SIZE, NONE
from artpose.characters.crops import read_content, read_picture
from artpose.characters.labels import Example, read_labels
from artpose.characters.overlays import cut_out, lay_over
from artpose.characters.prediction import Predictor
from artpose.characters.second_look import Vectors
from artpose.errors import ArtposeError, PictureError
from artpose.figures import Figures
from artpose.pictures import Picture
from artpose.pictures.kinds import SUFFIXES
from artpose.pipeline import Pipeline
from artpose.words.siglip import ModelUnavailableError
from db.characters import classifiers, scoring
from db.characters.examples import stored_examples
from orchestrator.commands.characters import options, output
from orchestrator.session import database

app = typer.Typer()

MAX_FIGURES = 48
DEFAULT_FIGURES = 8
_MAX_ID_DIGITS = 18
_CHART_SUFFIXES = (".png", ".jpg", ".svg", ".pdf")

_pipeline = cache(Pipeline)
_say_once = cache(output.say)


@app.command()
def explain(
    name: options.Name,
    figures: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FIGURE_ID|PICTURE|LABELS]...", help="By default, the figures that the classifier is surest of."
        ),
    ] = None,
    beside: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Another classifier, for a further row of maps.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="A .png, .svg or .pdf file, or a folder.")] = None,
) -> None:
    """Draw class activation maps: where a classifier looks."""
    namers = {}
    examples: list[tuple[str, Example]] = []
    with database() as engine, engine.connect() as connection:
        for each in [name, *(beside or [])]:
            options.require_classifier(connection, each)
            namers[each] = Predictor(classifiers.load(connection, each))
        if not figures:
            per_label = max(1, DEFAULT_FIGURES // len(namers[name].classifier.labels))
            figures = [str(figure_id) for figure_id in scoring.likeliest_figures(connection, name, per_label)]
        if not figures:
            raise ArtposeError(f"{name} has named no figure yet. Score with it, or give figure ids or pictures.")
        for argument in figures:
            examples += _resolve(connection, argument)

    columns = []
    for title, example in examples[:MAX_FIGURES]:
        try:
            plain, maps = _draw(title, example, namers.values())
        except PictureError as error:
            output.say(f"{title} cannot be drawn: {error}")
            continue
        columns.append([plain, *maps])
        captions = "; ".join(tile.caption for tile in maps)
        output.say(f"{title}: {captions}".replace("\n", " "))
    if not columns:
        raise ArtposeError("There is no figure to explain. Give figures that have a picture.")

    file = out if out and out.suffix.lower() in _CHART_SUFFIXES else options.chart_folder(out, name) / "explain.png"
    if out:
        file = options.unused_path(file)
    with options.output_file(file):
        save(tile_sheet(columns, ["", *namers]), file)
    if len(examples) > MAX_FIGURES:
        output.say(f"Wrote {file}, with the first {MAX_FIGURES} of {len(examples):,} figures.")
    else:
        output.say(f"Wrote {file}.")


def _resolve(connection: Connection, argument: str) -> Iterator[tuple[str, Example]]:
    """Yield the figures that an id, a picture or a file of labels means, each with a title."""
    path = Path(argument)
    if argument.isdecimal() and len(argument) <= _MAX_ID_DIGITS:
        figure_id = int(argument)
        stored = stored_examples(connection, [figure_id])
        if not stored:
            raise ArtposeError(f"There is no figure {argument}. Find ids with: SELECT figure_id FROM figures.")
        yield f"figure {argument}", stored[figure_id]
    elif path.suffix.lower().removeprefix(".") in SUFFIXES:
        try:
            (found,) = _pipeline().analyse([_pipeline().decode(path)])
        except PictureError as error:
            raise ArtposeError(f"{path} cannot be used ({error}). Choose another picture.") from None
        for index, box in enumerate(found.boxes.tolist()):
            yield f"{path.name}, {index}", Example(path.name, path, None, tuple(box), stored=found[[index]])
    else:
        for example in read_labels(path).examples:
            yield f"{Path(example.file).name}, {example.label}", example


def _with_embedding(example: Example) -> Figures:
    """Return an example's figure: the stored one if it has an embedding, and else what the model reads in its box."""
    if example.stored and example.stored.embeddings.shape[1] == EMBEDDING_SIZE:
        return example.stored
    picture = _pipeline().decode(read_content(example.place))
    (figure,) = _pipeline().read([picture], [np.array([example.box])])
    return figure


def _vectors(predictor: Predictor, picture: Picture, figure: Figures) -> Vectors | None:
    try:
        return predictor.vectors(picture, figure)
    except ModelUnavailableError as error:
        _say_once(f"The probabilities are those without SigLIP 2. {error}")
        return None


def _draw(title: str, example: Example, namers: Iterable[Predictor]) -> tuple[Tile, list[Tile]]:
    """Return a tile of the figure, and one with each classifier's map for its likeliest label."""
    picture = read_picture(example.place)
    figure = _with_embedding(example)
    plain = Tile(cut_out(picture, figure.boxes[0]), title)
    maps = []
    for predictor in namers:
        (box,) = predictor.boxes(figure)
        if np.isnan(box).any():
            maps.append(Tile(plain.rgb, "no face"))
            continue
        vectors = _vectors(predictor, picture, figure)
        (probabilities,) = predictor.probabilities(picture, figure, vectors)
        chances = predictor.classifier.chances(figure.embeddings, vectors)
        (choice,), (probability,) = predictor.classifier.decide(chances, probabilities[np.newaxis])
        best = probabilities.argmax()
        label = predictor.classifier.labels[best]
        caption = f"{label} {probability:.2f}" if choice != NONE else f"none of these\n(nearest: {label})"
        activation = predictor.activation_maps(picture, box)[best]
        maps.append(Tile(lay_over(cut_out(picture, box), activation), caption))
    return plain, maps
