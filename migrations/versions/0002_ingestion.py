"""The sources that fed each collection, and the problems of its catalogue."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0002"
down_revision = "0001"


def _collection_id() -> sa.Column[int]:
    owner = sa.ForeignKey("store.collections.collection_id", ondelete="CASCADE")
    return sa.Column("collection_id", sa.BigInteger(), owner, nullable=False)


def upgrade() -> None:
    op.create_table(
        "listings",
        _collection_id(),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("skipped", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.PrimaryKeyConstraint("collection_id", "address"),
        schema="store",
    )
    op.create_table(
        "catalogue_problems",
        _collection_id(),
        sa.Column("catalogue", sa.Text(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=False),
        sa.Column("line", sa.Integer()),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text()),
        schema="store",
    )
    op.create_index("catalogue_problems_collection_id_idx", "catalogue_problems", ["collection_id"], schema="store")
