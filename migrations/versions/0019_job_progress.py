"""How far each worker has got with its corpus job."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    for name in ("job_done", "job_total"):
        op.add_column("workers", sa.Column(name, sa.Integer(), nullable=False, server_default="0"), schema="store")
