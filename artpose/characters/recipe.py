"""The choices that go into training."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from artpose.errors import ArtposeError

METHODS = ("default", "ml-face", "ml-body", "a", "b", "c")
FINE_TUNED = ("a", "b", "c")
REGIONS = ("body", "face")
MOST_EPOCHS = 100


@dataclass(frozen=True)
class Method:
    name: str
    region: str

    @property
    def title(self) -> str:
        """As the paper writes it."""
        return {"default": "Default", "ml-face": "ML-Face", "ml-body": "ML-Body"}.get(self.name, self.name.upper())


def methods(name: str = "default", region: str | None = None) -> list[Method]:
    """What `--method` and `--region` ask for: one method, or with "all" the rows of the paper's Tables 3 and 2."""
    name, region = name.lower().replace("_", "-").removeprefix("vggface-"), region and region.lower()
    if region not in (None, *REGIONS):
        raise ArtposeError(f"There is no region {region!r}. Choose body or face.")
    if name == "all":
        both = [Method(each, "body") for each in METHODS if each != "ml-face"]
        both += [Method("default", "face"), Method("ml-face", "face")]
        return [method for method in both if region in (None, method.region)]
    if name not in METHODS:
        raise ArtposeError(f"There is no method {name!r}. Choose one of: {', '.join(METHODS)}.")
    own = name.removeprefix("ml-") if name.startswith("ml-") else None
    if own and region not in (None, own):
        raise ArtposeError(f"{name} looks at the {own}. Leave out --region, or use --method ml-{region}.")
    return [Method(name, own or region or "body")]


@dataclass(frozen=True)
class Recipe:
    exhaustive: bool = False
    """Every figure has one of the labels, about as often as among the labelled ones."""
    epochs: int = MOST_EPOCHS
    vggface2: Path | None = None
    adain: tuple[Path, ...] = ()
    mapping: Mapping[str, str] = field(default_factory=dict)
    """The character that each of the photographs' labels stands for."""

    def start(self, chosen: Iterable[Method]) -> str | None:
        """What the ResNet-50 was trained on, if one of the methods uses it."""
        if all(method.name == "default" for method in chosen):
            return None
        return "VGGFace2" if self.vggface2 else "ImageNet"

    def obstacle(self, method: Method, *, has_photographs: bool) -> str | None:
        """Why a method does not apply, if it does not."""
        if method.name == "b" and not (has_photographs and self.mapping):
            return "it needs labelled photographs (--photographs), mapped onto the characters (--map)"
        if method.name == "c" and not has_photographs:
            return "it needs labelled photographs (--photographs)"
        return None

    def require_applicable(self, method: Method, *, has_photographs: bool) -> None:
        if obstacle := self.obstacle(method, has_photographs=has_photographs):
            raise ArtposeError(f"Method {method.title} is not applicable: {obstacle}.")


def pairs(arguments: Iterable[str] | None, option: str) -> dict[str, str]:
    """Labels and what they stand for, from arguments such as "female=Mary"."""
    split = [(old.strip(), new.strip()) for old, _, new in (argument.partition("=") for argument in arguments or ())]
    if not all(old and new for old, new in split):
        raise ArtposeError(f"{option} takes two labels with = between them, as in {option} female=Mary.")
    return dict(split)
