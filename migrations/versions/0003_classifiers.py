"""Trained classifiers."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "classifiers",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("weights", sa.LargeBinary(), nullable=False),
        sa.Column("method", sa.Text(), nullable=False),
        sa.Column("region", sa.Text(), nullable=False),
        sa.Column("labels", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("record", postgresql.JSONB(), nullable=False),
        sa.Column("follows", postgresql.JSONB(), nullable=False, server_default="[]"),
        sa.Column("trained_at", sa.DateTime(timezone=True), nullable=False, server_default=sa.func.now()),
        sa.CheckConstraint("name NOT IN ('person', 'import')", name="name_is_no_other_source"),
        sa.CheckConstraint("kind <> 'gender'", name="no_model_guesses_gender"),
        schema="store",
    )
