"""`artpose similar` and `borrowed`."""

from typing import Annotated

import typer

app = typer.Typer()

Mirror = Annotated[bool, typer.Option("--mirror", help="Let mirror images match too, as prints reverse their models.")]
Limit = Annotated[int, typer.Option(min=1, help="How many to list.")]
Where = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Look only among these, such as 'year>=1500'.")
]
Csv = Annotated[bool, typer.Option("--csv", help="Print CSV with a header row, and nothing else.")]


@app.command(rich_help_panel="Ask")
def similar(
    query: Annotated[
        str,
        typer.Argument(
            metavar="FIGURE_ID|FILE|SKELETON",
            help="A figure's id; a picture; an OpenPose or COCO file; or a JSON object of joints, or a file of one.",
        ),
    ],
    mirror: Mirror = False,
    upper: Annotated[bool, typer.Option("--upper", "--upper-body", help="Compare only head and arms.")] = False,
    any_rotation: Annotated[
        bool, typer.Option("--any-rotation", help="Let poses be turned, so that the lying match the standing.")
    ] = False,
    where: Where = None,
    other_works: Annotated[
        bool, typer.Option("--other-works", help="Leave out the figure's own picture and its duplicates.")
    ] = False,
    limit: Limit = 20,
    figure: Annotated[int | None, typer.Option(min=0, help="Which figure of the file, from 0.")] = None,
    models: Annotated[str, typer.Option(help="The model that reads a picture.")] = "default",
    csv: Csv = False,
) -> None:
    """The nearest poses to a figure, to one in any picture, or to a skeleton."""
    from artpose.search import Likeness
    from db import search
    from orchestrator import searching, session

    asked, likeness = searching.asked(query, figure, models), Likeness(mirror, upper, any_rotation)
    with session.database() as engine, engine.connect() as connection:
        matches = search.similar(connection, asked, likeness, limit=limit, where=where or (), other_works=other_works)
        searching.print_matches(connection, matches, csv=csv)


@app.command(rich_help_panel="Ask")
def borrowed(
    artwork_id: Annotated[int | None, typer.Argument(help="An artwork; with none, the whole corpus.")] = None,
    mirror: Mirror = False,
    within: Annotated[float, typer.Option(min=0.01, max=0.3, help="The greatest distance between like poses.")] = 0.2,
    where: Where = None,
    limit: Limit = 20,
    csv: Csv = False,
) -> None:
    """Artworks in which two or more figures recur in the same arrangement, the surest first."""
    from db import search
    from orchestrator import searching, session

    with session.database() as engine, engine.connect() as connection:
        groups = search.borrowed(connection, artwork_id, mirror=mirror, within=within, where=where or ())
        searching.print_groups(connection, groups[:limit], csv=csv)
