"""What the last ingestion of each source, and the last catalogue of each collection, left to remember."""

from sqlalchemy import Column, Integer, Table, Text
from sqlalchemy.dialects.postgresql import ARRAY

from db.tables.base import metadata, reference

listings = Table(
    "listings",
    metadata,
    reference("collections.collection_id", ondelete="CASCADE", primary_key=True),
    # A folder, archive or list that was ingested, without credentials.
    Column("address", Text, primary_key=True),
    # Its rows of `skipped`, which the next ingestion of it replaces.
    Column("skipped", ARRAY(Text), nullable=False),
)

catalogue_problems = Table(
    "catalogue_problems",
    metadata,
    reference("collections.collection_id", ondelete="CASCADE", index=True),
    Column("catalogue", Text, nullable=False),
    Column("problem", Text, nullable=False),
    Column("line", Integer),
    Column("name", Text, nullable=False),
    Column("detail", Text),
)

# A catalogue that is given again, for the same pictures, has nothing new to say.
catalogue_digests = Table(
    "catalogue_digests",
    metadata,
    reference("collections.collection_id", ondelete="CASCADE", primary_key=True),
    Column("digest", Text, nullable=False),
)
