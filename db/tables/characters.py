"""Trained classifiers. They are kept here so that a worker on any host can have them."""

from sqlalchemy import CheckConstraint, Column, LargeBinary, Table, Text
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from db.tables.base import metadata, moment

classifiers = Table(
    "classifiers",
    metadata,
    # The `source` of the labels that it writes, and their `kind`.
    Column("name", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    # The whole classifier, as safetensors. The next four columns repeat what SQL may want to ask of it.
    Column("weights", LargeBinary, nullable=False),
    Column("method", Text, nullable=False),
    Column("region", Text, nullable=False),
    Column("labels", ARRAY(Text), nullable=False),
    Column("record", JSONB, nullable=False),
    # The filters that it was scored with, each a list of conditions. New figures that meet one are scored too.
    Column("follows", JSONB, nullable=False, server_default="[]"),
    moment("trained_at"),
    CheckConstraint("name NOT IN ('person', 'import')", name="name_is_no_other_source"),
    CheckConstraint("kind <> 'gender'", name="no_model_guesses_gender"),
)
