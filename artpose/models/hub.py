"""Pretrained models: from the Hugging Face hub, or from a folder on machines that have no network."""

import os
from dataclasses import dataclass
from pathlib import Path

from artpose.errors import ArtposeError


@dataclass(frozen=True)
class Pretrained:
    repository: str
    variable: str
    """The environment variable that may name a folder with the repository's files."""
    revision: str = "main"
    files: tuple[str, ...] = ("config.json", "model.safetensors")

    def folder(self) -> Path:
        """Where the files are. The hub is asked only for those that its cache lacks."""
        if folder := self._named_folder():
            return folder
        downloaded = [self._download(file) for file in self.files]
        return downloaded[0].parent

    def identity(self) -> str:
        """Text that changes when the files do, found without asking the hub."""
        if folder := self._named_folder():
            stats = [(folder / file).stat() for file in self.files]
            return f"{folder.resolve()} {[(stat.st_size, stat.st_mtime_ns) for stat in stats]}"
        return f"{self.repository}@{self.revision}"

    def _named_folder(self) -> Path | None:
        if not (name := os.environ.get(self.variable)):
            return None
        folder = Path(name).expanduser()
        if missing := [file for file in self.files if not (folder / file).is_file()]:
            raise ArtposeError(
                f"{self.variable} names {folder}, which has no {' and no '.join(missing)}. "
                f"Copy {self.repository} from the Hugging Face hub into it."
            )
        return folder

    def _download(self, file: str) -> Path:
        from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

        # The variable is read at import, which a notebook may have done long ago.
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        constants.HF_HUB_DISABLE_TELEMETRY = True
        if isinstance(cached := try_to_load_from_cache(self.repository, file, revision=self.revision), str):
            return Path(cached)
        try:
            return Path(hf_hub_download(self.repository, file, revision=self.revision))
        except Exception as error:  # The hub lets through the errors of whichever HTTP library it is built on.
            raise ArtposeError(
                f"{self.repository} could not be downloaded from the Hugging Face hub ({type(error).__name__}). "
                f"Connect to the network, or set {self.variable} to a folder with its {' and '.join(self.files)}."
            ) from error


DINOV2 = Pretrained("facebook/dinov2-small", "ARTPOSE_BACKBONE")
VITPOSE = Pretrained(
    "usyd-community/vitpose-base-simple",
    "ARTPOSE_VITPOSE",
    files=("config.json", "preprocessor_config.json", "model.safetensors"),
)
