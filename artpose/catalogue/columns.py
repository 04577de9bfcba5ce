"""Which column of a catalogue says what."""

from collections.abc import Iterable, Mapping, Sequence

from artpose.catalogue.tables import plain_name
from artpose.errors import ArtposeError

_URLS = (
    "imageurl imagelink primaryimage imageuri pictureurl iiifurl iiif iiifmanifest manifest manifesturl"
    " iiifimage iiifthumburl thumbnailurl image url link"
)

# The usual `plain_name`s of each role, the likeliest first.
_NAMES = {
    "file": "file newfilename filename filepath path relativepath imagefile imagefilename imagename imagepath"
    f" img picture photo datei dateiname fichier nomdufichier bestand bestandsnaam archivo {_URLS}",
    "id": "id objectid imageid artworkid workid acno accessionnumber accessionno accessionnum objectnumber"
    " inventorynumber inventoryno invno inventarnummer identifier contentid objectnummer",
    "artist": "artist artistname artistdisplayname allartists artists artisttitle creator creators painter maker"
    " principalmaker author kunstler artiste auteur artista autore autor kunstenaar vervaardiger",
    "attribution": "attribution artistprefix attributionqualifier qualifier artistrole",
    "title": "title objecttitle worktitle artworktitle paintingtitle titel titre titolo titulo",
    "style": "style styletitle artstyle movement artmovement category stil stile estilo stijl",
    "genre": "genre gattung genere genero",
    "date": "date objectdate datetext displaydate datedisplay datecreated creationdate dated dating year yearcreated"
    " completionyear timeframe datierung datum jahr datation annee anno fecha datering",
    "year_from": "yearfrom objectbegindate beginyear startyear yearstart datestart datebegin earliestdate",
    "year_to": "yearto objectenddate endyear yearend dateend latestdate",
}

ROLES = {role: names.split() for role, names in _NAMES.items()}
URL_NAMES = _URLS.split()

KEYS = ("file", "id")
"""The roles that name a row's picture."""

KNOWN = frozenset(name for names in ROLES.values() for name in names)


def parse_choices(choices: Iterable[str]) -> dict[str, str]:
    """Each role's column, from texts such as "artist=Maler". With nothing after the sign, the role has none."""
    chosen = {}
    for choice in choices:
        role, sign, column = choice.partition("=")
        role = {"year": "date"}.get(role := role.strip().lower(), role)
        if not sign or role not in ROLES:
            raise ArtposeError(f"--column {choice} is not ROLE=COLUMN. The roles are: {', '.join(ROLES)}.")
        chosen[role] = column.strip()
    return chosen


def assign(name: str, columns: Sequence[str], chosen: Mapping[str, str]) -> dict[str, list[int]]:
    """For each role, the places of the columns that may play it, the likeliest first."""
    plain = [plain_name(column) for column in columns]
    places: dict[str, list[int]] = {}
    for role, column in chosen.items():
        if column in columns:
            places[role] = [columns.index(column)]
        elif column and plain_name(column) in plain:
            places[role] = [plain.index(plain_name(column))]
        elif column:
            raise ArtposeError(
                f"{name} has no column {column} for --column {role}={column}. Its columns are: {', '.join(columns)}."
            )
    taken = {place for found in places.values() for place in found}
    for role, names in ROLES.items():
        if role not in chosen and not (role in KEYS and any(chosen.get(key) for key in KEYS)):
            places[role] = [plain.index(each) for each in names if each in plain and plain.index(each) not in taken]
    return {role: found for role, found in places.items() if found}
