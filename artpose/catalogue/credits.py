"""Tell which of a catalogue's columns say whom a picture is credited to."""

import re
from collections.abc import Iterable

from artpose.catalogue.tables import plain_name

# Patterns for a `plain_name`. No other column is published, since it may hold private notes.
_PATTERNS = {
    "credit": r".*(credit|creditline|credits|courtesy|nachweis)|requiredstatement|photographer|(image)?source|quelle",
    "rights": r"(?!human).*(rights|copyright|licen[cs]e|lizenz|rechte|droits)(url|uri|holder|statement|notice|label)?"
    r"|rightsandreproductions?",
    "holder": r"(holding|current)?(museum|institution|repository|collection|sammlung|musee)(name|label)?|holder",
    "inventory": r"acno|(accession|object|inventory|inv)(number|no|num|nr)|inventory|(inventar|inventaris)(nummer|nr)",
    "link": r"(object|source|page|web|record|metadata|paintinginfo)?(url|link)|linkresource|permalink|webpage",
}
CREDITS = tuple(_PATTERNS)


def credit_columns(columns: Iterable[str]) -> dict[str, list[str]]:
    """Return, for each of `CREDITS`, those of a catalogue's columns that hold it."""
    names = {column: plain_name(column) for column in sorted(columns)}
    return {
        credit: [column for column, name in names.items() if re.fullmatch(pattern, name)]
        for credit, pattern in _PATTERNS.items()
    }
