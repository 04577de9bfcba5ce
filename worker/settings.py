"""What `artpose worker` tells the Celery processes that it starts, through their environment."""

from pydantic import BaseModel
from pydantic_settings import BaseSettings, SettingsConfigDict


class Place(BaseModel):
    """The hardware of one pool process."""

    cores: list[int]
    gpu: str | None = None


class WorkerSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ARTPOSE_", env_ignore_empty=True, frozen=True)

    database_url: str
    picture_seconds: float
    worker_name: str
    worker_model: str | None = None
    worker_model_version: str | None = None
    worker_model_id: int | None = None
    worker_places: list[Place] = []
