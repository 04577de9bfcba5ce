"""What Alembic runs. `migrations.schema` hands it the connection."""

from alembic import context

from db.tables.base import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    version_table_schema="store",
    include_schemas=True,
)
context.run_migrations()
