"""Say how a catalogue, or what a list or manifest says of its pictures, was understood."""

from collections.abc import Mapping, Sequence

from artpose.catalogue.join import AMBIGUOUS, DISPUTED, NO_PICTURE, NO_ROW, Catalogue, Join
from artpose.catalogue.records import Record, RecordParser
from artpose.receipt import Receipt

_EXPECTED_ROLES = ("artist", "title", "date")
_OTHER_ROLES = ("attribution", "style", "genre", "year_from", "year_to")
_LONGEST_VALUE_SHOWN = 80
_PROBLEMS = (
    (AMBIGUOUS, "Ambiguous, and so not joined", "row"),
    (DISPUTED, "With a field left empty, as its rows disagree", "picture"),
    (NO_PICTURE, "Without a picture", "row"),
    (NO_ROW, "Without a row", "picture"),
)


def catalogue_receipt(catalogue: Catalogue, join: Join) -> Receipt:
    """Return the receipt of a catalogue that has been joined to pictures."""
    table = catalogue.table
    pictures = _counted(len(join.lines), "picture")
    receipt = Receipt(f"{table.name} describes {pictures}, by its column {join.column}.")
    receipt.add(f"Read as {table.reading}: {_counted(len(catalogue), 'row')}.")
    if join.key:
        receipt.add(f"Joined where {join.column} equals the pictures' {join.key}.")
    _add_columns(receipt, table.columns, catalogue.parser)
    if join.example:
        _add_example(receipt, *join.example)
    receipt.count("No year could be read from", catalogue.unread_dates(join), "date")
    if join.merged:
        receipt.add(f"Repeated rows were merged for {_counted(len(join.merged), 'picture')}.")
    for problem, what, noun in _PROBLEMS:
        names = [each.name or f"line {each.line}" for each in join.problems if each.problem == problem]
        receipt.count(what, names, noun)
    if join.problems:
        receipt.add('Once stored, they are listed by: artpose sql "SELECT * FROM catalogue_problems"')
    if not join.lines:
        receipt.add(
            "Join by a column that the pictures have already with --join COLUMN=COLUMN, or choose another column "
            f"with --column file=COLUMN, from: {', '.join(table.columns)}."
        )
    return receipt


def source_receipt(
    name: str, rows: Mapping[str, Mapping[str, object]], chosen: Mapping[str, str], reading: str = ""
) -> Receipt:
    """Return the receipt of a list, manifest or pose file that describes its own pictures. `rows` goes by file."""
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    parser = RecordParser(name, columns, {role: column for role, column in chosen.items() if column in columns})
    receipt = Receipt(f"{name} itself describes {_counted(len(rows), 'picture')}.")
    if reading:
        receipt.add(f"Read as {reading}.")
    _add_columns(receipt, columns, parser)
    file, row = next(iter(rows.items()))
    _add_example(receipt, file, parser([row.get(column, "") for column in columns]))
    return receipt


def _add_columns(receipt: Receipt, columns: Sequence[str], parser: RecordParser) -> None:
    sources = []
    for role in (*_EXPECTED_ROLES, *_OTHER_ROLES):
        indices = parser.columns_by_role.get(role, [])
        names = [columns[index] for index in (indices if role == "date" else indices[:1])]
        if names:
            sources.append(f"{role} from {', or else '.join(names)}")
    if sources:
        receipt.add(f"Columns: {'; '.join(sources)}.")
    missing = [role for role in _EXPECTED_ROLES if role not in parser.columns_by_role]
    if missing:
        receipt.add(f"No column gave the {' or '.join(missing)}. If one has it, add --column {missing[0]}=COLUMN.")


def _add_example(receipt: Receipt, file: str, record: Record) -> None:
    years = None if record.year is None else str(record.year)
    if record.year_from != record.year_to:
        years = f"{years} ({record.year_from} to {record.year_to})"
    values = {"artist": record.artist, "attribution": record.attribution, "title": record.title, "year": years}
    shown = [f"{field} {value[:_LONGEST_VALUE_SHOWN]}" for field, value in values.items() if value]
    if shown:
        receipt.add(f"For example, {file}: {'; '.join(shown)}.")


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
