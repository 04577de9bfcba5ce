"""Which catalogue each collection was last given."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    owner = sa.ForeignKey("store.collections.collection_id", ondelete="CASCADE")
    op.create_table(
        "catalogue_digests",
        sa.Column("collection_id", sa.BigInteger(), owner, primary_key=True, autoincrement=False),
        sa.Column("digest", sa.Text(), nullable=False),
        schema="store",
    )
