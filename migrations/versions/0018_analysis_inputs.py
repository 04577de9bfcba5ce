"""The whole input of an analysis, and its pictures' sizes and credits. Stored analyses have neither."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.create_table(
        "analysis_inputs",
        sa.Column("analysis_id", sa.BigInteger(), primary_key=True),
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("piece", sa.Integer(), primary_key=True),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        schema="store",
    )
    # Compressing floats would take longer than writing them.
    op.execute("ALTER TABLE store.analysis_inputs ALTER content SET STORAGE EXTERNAL")
    for name in ("width", "height"):
        op.add_column("analysis_artworks", sa.Column(name, sa.Integer()), schema="store")
    for name in ("credit", "rights", "holder", "inventory", "link"):
        op.add_column("analysis_artworks", sa.Column(name, sa.Text()), schema="store")
