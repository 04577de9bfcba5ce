"""The ARTPOSE_* environment variables."""

from pathlib import Path

from pydantic import PositiveInt, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict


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

    @field_validator("home", "server_bin")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path.expanduser().resolve() if path else None

    def folder(self, name: str) -> Path:
        """A folder in the home. A home that has to be made is private."""
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.home / name).mkdir(exist_ok=True)
        return self.home / name
