"""Take local paths, private addresses and secrets out of text that is about to be published."""

import re
from urllib.parse import urlsplit

from artpose.export.spreadsheets import as_text

_URL = r"""\b(?!file:)[a-z][a-z0-9+.-]{0,30}://[^\s"<>]*"""
# A path may hold spaces, so it is taken to run to the end of its line, or of its item in a list.
_PATH = r"""
    (?<![\w…/\\.)\]%-])
    (?: file:/ | ~[\w.-]*[/\\] | \.\.[/\\] | [a-z]:[/\\] | \\\\\w | ^/\S | /+[^\s/][^/\n]{0,255}/
      | [\w.-]+@[\w.-]+:\S | (?:[\w.-]+[/\\])*(?:home|users)[/\\][^/\\\n]+[/\\] )
    (?: (?!;\ ) . )*
"""
_ADDRESS = re.compile(f"(?P<url>{_URL}) | {_PATH}", re.IGNORECASE | re.VERBOSE)
# No list of names tells every signature from a harmless parameter, so none is kept.
_PARAMETERS = re.compile(r"[?;#][\w.%-]+=\S*")
_LOGIN = re.compile(r"(?<!\S)[^\s:@/]+:[^\s@/]+@")
_MAY_HOLD_AN_ADDRESS = re.compile(r"[/\\@=]")

_PUBLIC_HOST = re.compile(r"([\w-]+\.)+(?!(local|localhost|localdomain|lan|home|corp|internal|intranet)$)[^\W\d][\w-]+")
# Whoever knows such a link can open what it shares.
_SHARING_LINK = re.compile(r"/(s|sh|scl|share|shared|token|file/d|personal)/|/eyJ[\w-]+\.|/s--")
_FILE_NAME = re.compile(r"[^/\\?#@]+\.(jpe?g|png|tiff?|jp2|webp|gif|bmp|avif|json|csv|xlsx?|pdf|zip)", re.IGNORECASE)

TRAINED_WEIGHTS = "fine-tuned weights"


def public_text(text: str) -> str:
    """Return text with each web address bare of its login and parameters, and of any other only the file's name."""
    if not _MAY_HOLD_AN_ADDRESS.search(text):
        return text
    bare = _ADDRESS.sub(lambda found: _public_url(found[0]) if found["url"] else _file_name(found[0]), text)
    return _LOGIN.sub("", _PARAMETERS.sub("?…", bare))


def _public_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        port = f":{parts.port}" if parts.port else ""
    except ValueError:
        return "…"
    if parts.scheme not in ("http", "https") or not _PUBLIC_HOST.fullmatch(parts.hostname or ""):
        return _file_name(parts.path)
    path = "/" + _file_name(parts.path) if _SHARING_LINK.search(parts.path) else parts.path
    return f"{parts.scheme}://{parts.hostname}{port}{path}{'?…' if parts.query or parts.fragment else ''}"


def _file_name(path: str) -> str:
    """Return "…/" and the last part of a path if that is a file's name. A folder's might be a user's."""
    name = re.split(r"[/\\]", path)[-1]
    return f"…/{name}" if _FILE_NAME.fullmatch(name) else "…"


def public_cell(text: str) -> str:
    """Return `public_text` as a spreadsheet must get it."""
    return str(as_text(public_text(text)))


def public_model(name: str) -> str:
    """Return a model's name, or a list of them, without the folder that trained weights are named by."""
    before, slash, _ = name.partition("/")
    return before + TRAINED_WEIGHTS if slash else name


class GroupNames:
    """Gives each group one `public_cell` for all tables, and numbers those that would otherwise become the same."""

    def __init__(self) -> None:
        self._public: dict[str, str] = {}
        # An empty cell is the group of the figures that have no value.
        self._counts = {"": 1}

    def __call__(self, name: str) -> str:
        if name not in self._public:
            public = public_cell(name)
            while public in self._counts:
                self._counts[public] += 1
                public = f"{public} ({self._counts[public]})"
            self._counts[public] = 1
            self._public[name] = public
        return self._public[name]
