"""Collections, images, figures, corrections and the queue."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "collections",
        sa.Column("collection_id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("is_natural", sa.Boolean(), server_default="false", nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.PrimaryKeyConstraint("collection_id", name=op.f("collections_pkey")),
        sa.UniqueConstraint("name", name=op.f("collections_name_key")),
        schema="store",
    )
    op.create_table(
        "models",
        sa.Column("model_id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("model_id", name=op.f("models_pkey")),
        sa.UniqueConstraint("name", "version", name=op.f("models_name_version_key")),
        schema="store",
    )
    op.create_table(
        "sources",
        sa.Column("source_id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("source_id", name=op.f("sources_pkey")),
        sa.UniqueConstraint("address", name=op.f("sources_address_key")),
        schema="store",
    )
    op.create_table(
        "images",
        sa.Column("image_id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("source_id", sa.BigInteger(), nullable=False),
        sa.Column("member", sa.Text(), nullable=False),
        sa.Column("stamp", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), server_default="pending", nullable=False),
        sa.Column("cause", sa.Text(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("sha256", sa.LargeBinary(), nullable=True),
        sa.Column("copy_of", sa.BigInteger(), nullable=True),
        sa.Column("width", sa.Integer(), nullable=True),
        sa.Column("height", sa.Integer(), nullable=True),
        sa.Column("fingerprint", sa.LargeBinary(), nullable=True),
        sa.Column("model_id", sa.BigInteger(), nullable=True),
        sa.Column("finished_at", sa.DateTime(timezone=True), nullable=True),
        sa.CheckConstraint("(status = 'failed') = (error IS NOT NULL)", name=op.f("images_failure_has_reason")),
        sa.CheckConstraint("status IN ('pending', 'done', 'failed')", name=op.f("images_status")),
        sa.ForeignKeyConstraint(["copy_of"], ["store.images.image_id"], name=op.f("images_copy_of_fkey")),
        sa.ForeignKeyConstraint(["model_id"], ["store.models.model_id"], name=op.f("images_model_id_fkey")),
        sa.ForeignKeyConstraint(["source_id"], ["store.sources.source_id"], name=op.f("images_source_id_fkey")),
        sa.PrimaryKeyConstraint("image_id", name=op.f("images_pkey")),
        schema="store",
    )
    op.create_index(
        "images_copy_of_idx",
        "images",
        ["copy_of"],
        unique=False,
        schema="store",
        postgresql_where=sa.text("copy_of IS NOT NULL"),
    )
    op.create_index(
        "images_original_idx",
        "images",
        ["sha256"],
        unique=True,
        schema="store",
        postgresql_where=sa.text("copy_of IS NULL AND sha256 IS NOT NULL"),
    )
    op.create_table(
        "runs",
        sa.Column("run_id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("collection_id", sa.BigInteger(), nullable=False),
        sa.Column("model_id", sa.BigInteger(), nullable=False),
        sa.Column("analyses", sa.Boolean(), server_default="true", nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("finished_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["collection_id"],
            ["store.collections.collection_id"],
            name=op.f("runs_collection_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(["model_id"], ["store.models.model_id"], name=op.f("runs_model_id_fkey")),
        sa.PrimaryKeyConstraint("run_id", name=op.f("runs_pkey")),
        schema="store",
    )
    op.create_index(
        "runs_unfinished_idx",
        "runs",
        ["collection_id"],
        unique=True,
        schema="store",
        postgresql_where=sa.text("finished_at IS NULL"),
    )
    op.create_table(
        "skipped",
        sa.Column("collection_id", sa.BigInteger(), nullable=False),
        sa.Column("file", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["collection_id"],
            ["store.collections.collection_id"],
            name=op.f("skipped_collection_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("collection_id", "file", name=op.f("skipped_pkey")),
        schema="store",
    )
    op.create_table(
        "workers",
        sa.Column("worker_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("machine", sa.Text(), nullable=False),
        sa.Column("pid", sa.Integer(), nullable=False),
        sa.Column("model_id", sa.BigInteger(), nullable=True),
        sa.Column("batch_size", sa.Integer(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=True),
        sa.Column("trouble", sa.Text(), nullable=True),
        sa.Column("seen_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.ForeignKeyConstraint(["model_id"], ["store.models.model_id"], name=op.f("workers_model_id_fkey")),
        sa.PrimaryKeyConstraint("worker_id", name=op.f("workers_pkey")),
        schema="store",
    )
    op.create_table(
        "artworks",
        sa.Column("artwork_id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("collection_id", sa.BigInteger(), nullable=False),
        sa.Column("file", sa.Text(), nullable=False),
        sa.Column("image_id", sa.BigInteger(), nullable=True),
        sa.Column("width", sa.Integer(), nullable=True),
        sa.Column("height", sa.Integer(), nullable=True),
        sa.Column("artist", sa.Text(), nullable=True),
        sa.Column("attribution", sa.Text(), nullable=True),
        sa.Column("title", sa.Text(), nullable=True),
        sa.Column("style", sa.Text(), nullable=True),
        sa.Column("genre", sa.Text(), nullable=True),
        sa.Column("date_text", sa.Text(), nullable=True),
        sa.Column("year", sa.Integer(), nullable=True),
        sa.Column("year_from", sa.Integer(), nullable=True),
        sa.Column("year_to", sa.Integer(), nullable=True),
        sa.Column("metadata", postgresql.JSONB(), server_default="{}", nullable=False),
        sa.Column("duplicate_of", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(
            ["collection_id"],
            ["store.collections.collection_id"],
            name=op.f("artworks_collection_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["duplicate_of"],
            ["store.artworks.artwork_id"],
            name=op.f("artworks_duplicate_of_fkey"),
            ondelete="SET NULL",
        ),
        sa.ForeignKeyConstraint(["image_id"], ["store.images.image_id"], name=op.f("artworks_image_id_fkey")),
        sa.PrimaryKeyConstraint("artwork_id", name=op.f("artworks_pkey")),
        sa.UniqueConstraint("collection_id", "file", name=op.f("artworks_collection_id_file_key")),
        schema="store",
    )
    op.create_index(
        "artworks_duplicate_of_idx",
        "artworks",
        ["duplicate_of"],
        unique=False,
        schema="store",
        postgresql_where=sa.text("duplicate_of IS NOT NULL"),
    )
    op.create_index(op.f("artworks_image_id_idx"), "artworks", ["image_id"], unique=False, schema="store")
    op.create_table(
        "jobs",
        sa.Column("job_id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("run_id", sa.BigInteger(), nullable=True),
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("parameters", postgresql.JSONB(), nullable=False),
        sa.Column("status", sa.Text(), server_default="pending", nullable=False),
        sa.Column("sent_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("worker_id", sa.Text(), nullable=True),
        sa.Column("attempts", sa.Integer(), server_default="0", nullable=False),
        sa.Column("result", postgresql.JSONB(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("finished_at", sa.DateTime(timezone=True), nullable=True),
        sa.CheckConstraint("status IN ('pending', 'done', 'failed')", name=op.f("jobs_status")),
        sa.ForeignKeyConstraint(["run_id"], ["store.runs.run_id"], name=op.f("jobs_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job_id", name=op.f("jobs_pkey")),
        schema="store",
    )
    op.create_index(op.f("jobs_run_id_idx"), "jobs", ["run_id"], unique=False, schema="store")
    op.create_table(
        "queue",
        sa.Column("image_id", sa.BigInteger(), nullable=False),
        sa.Column("run_id", sa.BigInteger(), nullable=False),
        sa.Column("sent_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("worker_id", sa.Text(), nullable=True),
        sa.Column("attempts", sa.Integer(), server_default="0", nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["image_id"], ["store.images.image_id"], name=op.f("queue_image_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["run_id"], ["store.runs.run_id"], name=op.f("queue_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("image_id", name=op.f("queue_pkey")),
        schema="store",
    )
    op.create_index(
        "queue_sent_idx",
        "queue",
        ["run_id"],
        unique=False,
        schema="store",
        postgresql_where=sa.text("sent_at IS NOT NULL"),
    )
    op.create_index(
        "queue_waiting_idx",
        "queue",
        ["run_id", "image_id"],
        unique=False,
        schema="store",
        postgresql_where=sa.text("sent_at IS NULL"),
    )
    op.create_table(
        "staged_images",
        sa.Column("image_id", sa.BigInteger(), nullable=False),
        sa.Column("run_id", sa.BigInteger(), nullable=False),
        sa.Column("width", sa.Integer(), nullable=False),
        sa.Column("height", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["image_id"], ["store.images.image_id"], name=op.f("staged_images_image_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["run_id"], ["store.runs.run_id"], name=op.f("staged_images_run_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("image_id", name=op.f("staged_images_pkey")),
        schema="store",
    )
    op.create_index(op.f("staged_images_run_id_idx"), "staged_images", ["run_id"], unique=False, schema="store")
    op.create_table(
        "figures",
        sa.Column("figure_id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("artwork_id", sa.BigInteger(), nullable=False),
        sa.Column("model_id", sa.BigInteger(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("score", sa.REAL(), nullable=False),
        sa.Column("entanglement", sa.REAL(), nullable=False),
        sa.Column("box", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("keypoints", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("angles", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("segments", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("wholeness", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("other_joints", postgresql.JSONB(none_as_null=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["artwork_id"], ["store.artworks.artwork_id"], name=op.f("figures_artwork_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["model_id"], ["store.models.model_id"], name=op.f("figures_model_id_fkey")),
        sa.PrimaryKeyConstraint("figure_id", name=op.f("figures_pkey")),
        schema="store",
    )
    op.create_index(op.f("figures_artwork_id_idx"), "figures", ["artwork_id"], unique=False, schema="store")
    op.create_index(
        "figures_other_joints_idx",
        "figures",
        ["figure_id"],
        unique=False,
        schema="store",
        postgresql_where=sa.text("other_joints IS NOT NULL"),
    )
    op.create_table(
        "staged_figures",
        sa.Column("image_id", sa.BigInteger(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("score", sa.REAL(), nullable=False),
        sa.Column("entanglement", sa.REAL(), nullable=False),
        sa.Column("box", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("keypoints", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("angles", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("segments", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("wholeness", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("mask_window", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("mask", sa.LargeBinary(), nullable=False),
        sa.Column("embedding", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["image_id"],
            ["store.staged_images.image_id"],
            name=op.f("staged_figures_image_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("image_id", "position", name=op.f("staged_figures_pkey")),
        schema="store",
    )
    op.create_table(
        "appearances",
        sa.Column("figure_id", sa.BigInteger(), nullable=False),
        sa.Column("mask_window", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("mask", sa.LargeBinary(), nullable=False),
        sa.Column("embedding", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["figure_id"], ["store.figures.figure_id"], name=op.f("appearances_figure_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("figure_id", name=op.f("appearances_pkey")),
        schema="store",
    )
    op.create_table(
        "corrected_figures",
        sa.Column("figure_id", sa.BigInteger(), nullable=False),
        sa.Column("deleted", sa.Boolean(), nullable=False),
        sa.Column("box", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("keypoints", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("angles", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("segments", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("wholeness", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.ForeignKeyConstraint(
            ["figure_id"],
            ["store.figures.figure_id"],
            name=op.f("corrected_figures_figure_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("figure_id", name=op.f("corrected_figures_pkey")),
        schema="store",
    )
    op.create_table(
        "corrections",
        sa.Column("correction_id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("figure_id", sa.BigInteger(), nullable=False),
        sa.Column("change", postgresql.JSONB(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("made_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("undone_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["figure_id"], ["store.figures.figure_id"], name=op.f("corrections_figure_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("correction_id", name=op.f("corrections_pkey")),
        schema="store",
    )
    op.create_index(op.f("corrections_figure_id_idx"), "corrections", ["figure_id"], unique=False, schema="store")
    op.create_table(
        "labels",
        sa.Column("figure_id", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("probability", sa.REAL(), nullable=True),
        sa.CheckConstraint(
            "kind <> 'gender' OR source IN ('person', 'import')", name=op.f("labels_no_model_guesses_gender")
        ),
        sa.CheckConstraint("probability BETWEEN 0 AND 1", name=op.f("labels_probability")),
        sa.ForeignKeyConstraint(
            ["figure_id"], ["store.figures.figure_id"], name=op.f("labels_figure_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("figure_id", "kind", "label", "source", name=op.f("labels_pkey")),
        schema="store",
    )
    op.create_index(
        "labels_gender_idx",
        "labels",
        ["figure_id"],
        unique=True,
        schema="store",
        postgresql_where=sa.text("kind = 'gender'"),
    )
    # Masks are compressed already and embeddings do not compress: keep both in their row.
    op.execute("ALTER TABLE store.appearances SET (toast_tuple_target = 8160)")
    op.execute("ALTER TABLE store.staged_figures SET (toast_tuple_target = 8160)")
