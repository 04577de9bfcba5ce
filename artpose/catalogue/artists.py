"""Tell the master from those who worked after, around or like them."""

import re
from functools import lru_cache
from typing import NamedTuple

# Each attribution, with the ways in which catalogues say it. Where two fit, the earlier wins.
_ATTRIBUTIONS = {
    "formerly attributed to": r"(?:formerly|previously|once) (?:attributed|ascribed)(?: to)?",
    "and workshop": r"(?:and|&|with|und|et) (?:his |her |son )?(?:workshop|studio|assistants?|werkstatt|atelier)",
    "after": r"(?:(?:copy|copied|kopie|copie|engraved) )?(?:after|nach|d['’]apr[eè]s|naar)"
    r"(?: (?:an? |the )?(?:\w+ ){1,3}by)?|copy(?: of)?|copia d[ai]|kopie",
    "workshop of": r"(?:workshop|studio|atelier|werkstatt|bottega|taller)(?: (?:of|de|von|des|di|van))?",
    "circle of": r"(?:circle|umkreis|entourage|cerchia|ambito|omgeving)(?: (?:of|de|von|des|di|van))?",
    "follower of": r"(?:followers?|nachfolger?|suiveur|seguace|navolger)(?: (?:of|de|von|des|di|van))?",
    "school of": r"(?:school|schule|[eé]cole|scuola)(?: (?:of|de|von|des|di|van))?",
    "pupil of": r"(?:pupil|student|assistant)(?: of)?",
    "manner of": r"(?:in the )?manner(?: of)?|mani[eè]re de|art des",
    "style of": r"(?:in the )?style(?: of)?",
    "imitator of": r"imitat(?:or|ion)(?: of)?",
    "pseudo": r"pseudo",
    "attributed to": r"(?:attributed|ascribed|attrib\.?|attr\.)(?: to)?|zugeschrieben|attribu[eé] [aà]"
    r"|attribuito(?: a)?|toegeschreven aan",
    "possibly": r"(?:possibly|perhaps|probably)(?: by)?|\?",
}
_ANY = "|".join(f"(?P<a{place}>{words})" for place, words in enumerate(_ATTRIBUTIONS.values()))
_NAMES = list(_ATTRIBUTIONS)

_WITHIN = re.compile(rf"(?<!\w)(?:{_ANY})(?!\w)", re.IGNORECASE)
_BEFORE = re.compile(rf"^\(?(?:{_ANY})(?:[\s:)-]+|(?<=\?))(?=\S)", re.IGNORECASE)
_BEHIND = re.compile(rf"[\s,;(\[-]+(?:{_ANY})[)\]]?$", re.IGNORECASE)
# "Italian, Neapolitan Follower of Giotto"
_AMID = re.compile(rf"^[^()]*?\s(?=(?:follower|circle|workshop|pupil|imitator) of )(?:{_ANY})\s", re.IGNORECASE)
# "French School" is not the school of somebody called French.
_PART_OF_NAME = re.compile(
    r"(?:studio|atelier|school|[eé]cole|scuola|circle|style|manner) | (?:school|schule|circle|style|manner|pupil)",
    re.IGNORECASE,
)


class Maker(NamedTuple):
    artist: str | None
    attribution: str | None
    """None for the master's own hand."""


@lru_cache(maxsize=1 << 16)
def parse_maker(name: str, qualifier: str = "") -> Maker:
    """Split "After Turner" or "Rubens (workshop)". `qualifier` is what a column of its own says, if any."""
    name = " ".join(name.split())
    found = list(_WITHIN.finditer(qualifier))
    while match := _BEFORE.search(name) or _BEHIND.search(name) or _AMID.search(name):
        if _PART_OF_NAME.fullmatch(match[0]):
            break
        found.append(match)
        name = name[: match.start()] + name[match.end() :].removeprefix("the ")
    places = [int(str(match.lastgroup)[1:]) for match in found]
    return Maker(name or None, _NAMES[min(places)] if places else None)
