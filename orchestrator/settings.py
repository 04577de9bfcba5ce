"""The ARTPOSE_* environment variables."""

from pathlib import Path
from typing import Any

from pydantic import Field, PositiveInt, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from artpose.errors import ArtposeError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ARTPOSE_", env_ignore_empty=True, frozen=True)

    home: Path = Path("artpose-data")
    database_url: str | None = None
    broker_url: str | None = None
    server_bin: Path | None = None
    flower_login: str | None = None
    flower_url: str | None = None
    explorer_login: str | None = None
    processes: PositiveInt | None = None
    picture_seconds: float = Field(45, gt=0, le=86_400)
    """How long a batch may take before its process is taken to hang."""

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            first = error.errors()[0]
            name = f"ARTPOSE_{first['loc'][0]}".upper()
            raise ArtposeError(f"{name} cannot be {first['input']!r}. {first['msg']}.") from error

    @field_validator("home", "server_bin")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path.expanduser().resolve() if path else None

    def folder(self, name: str) -> Path:
        """A folder in the home. A home that has to be made is private."""
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.home / name).mkdir(exist_ok=True)
        return self.home / name
