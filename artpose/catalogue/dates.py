"""Dates as curators write them. Years before the common era are negative: 500 BCE is -500."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

CIRCA = 5
"""Years on either side of "c. 1500". A range says itself how unsure it is, and is not widened."""
OPEN_END = 10
"""Years that "before 1889" and "after 1875" reach."""

_LATEST = 2100


class Dating(NamedTuple):
    year: int
    """The year that is named or, for a period, its middle."""
    year_from: int
    year_to: int

    @classmethod
    def between(cls, first: int, last: int) -> "Dating":
        return cls((first + last) // 2, first, last)


_ORDINALS = (
    "first|erste[sn]?|premiere?|prima|primo", "second[ea]?|zweite[sn]?|deuxieme", "third|dritte[sn]?|troisieme",
    "fourth|vierte[sn]?", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth", "eleventh", "twelfth", "thirteenth",
    "fourteenth", "fifteenth", "sixteenth", "seventeenth", "eighteenth", "nineteenth", "twentieth",
)  # fmt: skip
_MONTH = r"(?:jan|feb|fev|mar|a[pv]r|ma[iy]|jun|jul|jui|aug|aou|sep|o[ck]t|nov|de[cz](?!ade))[a-z]*\.?"
_DAYS = r"\d\d?(?:st|nd|rd|th)?\b(?:-\d\d?\b)?"
_CENTURY = r"(?:centur(?:y|ies)|cent|jh(?:dt?)?|jahrhunderts?|siecles?|secolo|sec|siglos?|eeuw)\b"
_ROMAN = r"(?=[xvi])x{0,2}(?:ix|iv|v?i{0,3})"

# In order, these leave only numbers, their kinds, and the few words that `_TERM` knows.
_SPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"[‐-―−]", "-"),
        (r"(?<![\d.,])([12])[.,' ](\d{3})(?!\d)", r"\1\2"),
        (r"^(-?\d{1,4})[.,]0+$", r"\1"),
        (r"^(\d{4})[-/.]\d\d?[-/.]\d\d?(?:[t ]\d\d?:.*)?$|^([12]\d{3})[01]\d[0-3]\d$", r"\1\2"),
        (r"\b(\d{4})-\d\d-\d\d\b", r"\1"),
        (r"\b(?:\d\d?[-/.] ?){1,2}(\d{4})\b(?! ?b\.? ?c)(?: \d\d?:.*)?", r"\1"),
        (rf"\b(?:{_DAYS}\.?[ -](?:of )?)?{_MONTH}(?:[ -]{_DAYS})?,?", " "),
        (r"\b([1-9]\d?),(\d000?|\d{3})\b(?=.*b\.? ?c)", r"\1\2"),
        (r"\ba\.? ?h\.? ?\d+(?:-\d+)?/?|\d+(?:-\d+)? ?a\.? ?h\b\.?/?", " "),
        (r"(?<![a-z])(?:b\.? ?c\.?(?: ?e\b\.?)?(?![a-z])|v\. ?chr\.?|av\. ?j\.?-?c\.?|a\. ?c\.)", " bce "),
        (r"(?<![a-z])(?:a\.? ?d|c\.? ?e|n\. ?chr)(?![a-z])\.?", " ce "),
        (r"^-(\d+)$", r"\1 bce"),
        (r"(\d0)(?:['’]s|er(?: jahre)?)", r"\1s"),
        *((rf"\b(?:{words})\b", f"{number}th") for number, words in enumerate(_ORDINALS, 1)),
        (r"(\d(?:st|nd|rd|th|e|eme)) ?[cs]\b\.?", r"\1 century"),
        (r"(\d)(?:st|nd|rd|th|eme|er|e)\b|\b(\d\d?)\.(?!\d)", r"\1\2th"),
        (r"\b(?:last|letzte[sn]?|dernier|ultimo)\b", "0th"),
        (r"(?<=th) ?(?:halfte|moitie|meta|helft|h\.)", " half"),
        (r"(?<=th) ?(?:viertel|quart\b|quarto|v\.)", " quarter"),
        (r"(?<=th) ?(?:drittel|tiers|3th)", " third"),
        (r"\b(?:beginning|start|anfang|fruhes|debut|inizio|begin)\b", "early"),
        (r"\b(?:middle|mitte|milieu|midden)\b", "mid"),
        (r"\b(?:end|ende|spates|fin|fine|eind)\b", "late"),
        (r"\b(?:not after|by|ante|vor|avant|pre|until)\b", "before"),
        (r"\b(?:not before|post|nach|apres|dopo)\b", "after"),
        (r"(?<![a-z])(?:circa|ca|c|about|around|approx\w*|um|vers|omstreeks)(?![a-z])\.?|~", " circa "),
        (r"^(\d+) *circa *$", r"circa \1"),
        (r"\b(\d{3})[-?x](?![\w -])", r"\g<1>0s"),
        (r"\b(?:to|or|and|bis|oder|und|ou|et|a|tot)\b|/", "-"),
        (r"\b(?:of|the|des|du|del)\b|[?\[\]]", " "),
        (r"\b(early|mid|late|before|after) ?-(?= ?\d)", r"\1 "),
        (r"\s+", " "),
    )
]  # fmt: skip

_TERM = re.compile(
    r"(?:(?P<part>(?:early|mid|late)(?: ?-? ?(?:mid|late))?|\dth (?:half|third|quarter|decade)) )?"
    r"(?:circa )?(?P<ce>ce )?(?<!\d)(?P<number>\d{1,5})(?!\d)(?P<kind>th|s\b)?"
    rf"(?:[ -]?(?P<unit>{_CENTURY}|millenni\w+)\.?)?(?: ?(?P<era>bce|ce)\b)?"
)
_THIRDS = {"early": (0.0, 0.3), "mid": (0.3, 0.7), "late": (0.7, 1.0)}
_SHARES = {"half": 2, "third": 3, "quarter": 4, "decade": 10}


@lru_cache(maxsize=1 << 16)
def parse_date(text: str) -> Dating | None:
    """The first date in a text ("1914, cast 1961" is 1914), or None where it names none."""
    text = unicodedata.normalize("NFKD", text[:200].casefold()).strip()
    text = "".join(letter for letter in text if not unicodedata.combining(letter))
    if re.fullmatch(r"-?\d(\.\d+)?e\+?0?\d", text):
        text = f"{float(text):.0f}"
    if re.search(rf"{_CENTURY}|\b{_ROMAN}(?:e|eme)? [cs]\.", text):
        text = re.sub(rf"(?<!\d\. )\b({_ROMAN})(?:e|eme|th)?\b(?!\. ?chr)", lambda match: f"{_roman(match[1])}th", text)
    for pattern, replacement in _SPELLINGS:
        text = pattern.sub(replacement, text)

    for first in _TERM.finditer(text):
        last = first
        while (link := re.compile(r" ?- ?(?:circa |before |after )?").match(text, last.end())) and (
            following := _TERM.match(text, link.end())
        ):
            last = following
        span = _span(first, last, of_centuries=bool(re.search(_CENTURY, text)))
        if span and -50_000 <= span[0] <= span[1] <= _LATEST and span != (0, 0):
            return _qualified(*span, words=text[: first.start("number")])
    return None


def _roman(numeral: str) -> int:
    values = [{"i": 1, "v": 5, "x": 10}[letter] for letter in numeral]
    return sum(-value if value < after else value for value, after in zip(values, [*values[1:], 0], strict=True))


def _span(first: re.Match[str], last: re.Match[str], of_centuries: bool) -> tuple[int, int] | None:
    """A range's ends share their era and unit: "12th–5th century BCE"."""
    era = first["era"] or first["ce"] or last["era"]
    unit = first["unit"] or last["unit"] or ("century" if of_centuries and first["kind"] == "th" else None)
    number, closing = first["number"], last["number"]
    if not unit and (first["kind"] == "th" or (len(number) < 3 and not era)):
        return None  # A day, a month, or a year that has lost its century.
    if len(number) > 4 and not era:
        return None
    if era != "bce" and not unit and len(closing) < len(number):
        closing = number[: -len(closing)] + closing
        if int(closing) < int(number):
            # "1798–02" ends in 1802, but "1889-05" is a month.
            wrapped = int(closing) + 10 ** len(last["number"])
            closing = str(wrapped) if wrapped - int(number) <= 10 else number
    start = _period(int(number), first, unit if len(number) < 3 else None, era == "bce")
    end = _period(int(closing), last, unit if len(closing) < 3 else None, last["era"] == "bce")
    return min(start[0], end[0]), max(start[1], end[1])


def _period(number: int, term: re.Match[str], unit: str | None, bce: bool) -> tuple[int, int]:
    if unit:
        length = 1000 if unit.startswith("mill") else 100
        number = (number - 1) * length
    elif term["kind"] == "s":
        length = 100 if number % 100 == 0 and number < 1900 else 10
    else:
        return (-number, -number) if bce else (number, number)
    start = -(number + length - 1) if bce else number
    low, high = _share(term["part"])
    first, last = start + round(low * length), start + round(high * length) - 1
    return first or 1, last or -1


def _share(part: str | None) -> tuple[float, float]:
    if not part:
        return 0, 1
    if words := re.findall("|".join(_THIRDS), part):
        return _THIRDS[words[0]][0], _THIRDS[words[-1]][1]
    shares = _SHARES[part.split()[1]]
    which = min(int(part[0]) or shares, shares)
    return (which - 1) / shares, which / shares


def _qualified(first: int, last: int, words: str) -> Dating:
    if first != last:
        return Dating.between(first, last)
    word = re.search(r"(before|after|circa)[ .]*(?:circa |ce )*$", words)
    before, after = (
        {"before": (OPEN_END, 0), "after": (0, OPEN_END), "circa": (CIRCA, CIRCA)}[word[1]] if word else (0, 0)
    )
    return Dating(first, first - before, last + after)
