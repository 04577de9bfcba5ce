"""Analyses: ellipses, contours and clusters."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "analyses",
        sa.Column("analysis_id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("cut_from", sa.BigInteger(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("parameters", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.Column("model", sa.Text(), nullable=True),
        sa.Column("model_version", sa.Text(), nullable=True),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("figures_used", sa.Integer(), nullable=False),
        sa.Column("figures_left_out", sa.Integer(), nullable=False),
        sa.Column("reasons", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("intake", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.ForeignKeyConstraint(["cut_from"], ["store.analyses.analysis_id"], name=op.f("analyses_cut_from_fkey")),
        sa.PrimaryKeyConstraint("analysis_id", name=op.f("analyses_pkey")),
        schema="store",
    )
    op.create_table(
        "analysis_artworks",
        sa.Column("analysis_id", sa.BigInteger(), nullable=False),
        sa.Column("artwork_id", sa.BigInteger(), nullable=False),
        sa.Column("collection", sa.Text(), nullable=False),
        sa.Column("file", sa.Text(), nullable=False),
        sa.Column("artist", sa.Text(), nullable=True),
        sa.Column("attribution", sa.Text(), nullable=True),
        sa.Column("title", sa.Text(), nullable=True),
        sa.Column("date_text", sa.Text(), nullable=True),
        sa.Column("year", sa.Integer(), nullable=True),
        sa.Column("sha256", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("analysis_id", "artwork_id", name=op.f("analysis_artworks_pkey")),
        schema="store",
    )
    op.create_table(
        "analysis_counts",
        sa.Column("analysis_id", sa.BigInteger(), nullable=False),
        sa.Column("group_id", sa.Integer(), nullable=False),
        sa.Column("part", sa.Text(), nullable=False),
        sa.Column("reason", sa.Integer(), nullable=False),
        sa.Column("figures", sa.Integer(), nullable=False),
        sa.Column("artworks", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("analysis_id", "group_id", "part", "reason", name=op.f("analysis_counts_pkey")),
        schema="store",
    )
    op.create_table(
        "analysis_figures",
        sa.Column("analysis_id", sa.BigInteger(), nullable=False),
        sa.Column("figure_id", sa.BigInteger(), nullable=False),
        sa.Column("artwork_id", sa.BigInteger(), nullable=False),
        sa.Column("is_natural", sa.Boolean(), nullable=False),
        sa.Column("box", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("pose", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("group_ids", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("rarity", sa.REAL(), nullable=False),
        sa.Column("ellipses_reason", sa.Integer(), nullable=False),
        sa.Column("contours_reason", sa.Integer(), nullable=False),
        sa.Column("clusters_reason", sa.Integer(), nullable=False),
        sa.Column("upper_clusters_reason", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("analysis_id", "figure_id", name=op.f("analysis_figures_pkey")),
        schema="store",
    )
    op.create_table(
        "analysis_groups",
        sa.Column("analysis_id", sa.BigInteger(), nullable=False),
        sa.Column("group_id", sa.Integer(), nullable=False),
        sa.Column("grouped_by", sa.Text(), nullable=False),
        sa.Column("slot", sa.Integer(), nullable=False),
        sa.Column("group_name", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("analysis_id", "group_id", name=op.f("analysis_groups_pkey")),
        schema="store",
    )
    op.create_table(
        "figure_builds",
        sa.Column("analysis_id", sa.BigInteger(), nullable=False),
        sa.Column("figure_id", sa.BigInteger(), nullable=False),
        sa.Column("drapery", sa.Integer(), nullable=False),
        sa.Column("pixels", sa.REAL(), nullable=False),
        sa.Column("sizes", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("origins", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.PrimaryKeyConstraint("analysis_id", "figure_id", name=op.f("figure_builds_pkey")),
        schema="store",
    )
    op.create_table(
        "group_contours",
        sa.Column("analysis_id", sa.BigInteger(), nullable=False),
        sa.Column("group_id", sa.Integer(), nullable=False),
        sa.Column("drapery", sa.Integer(), nullable=False),
        sa.Column("segment", sa.Integer(), nullable=False),
        sa.Column("figures", sa.Integer(), nullable=False),
        sa.Column("artworks", sa.Integer(), nullable=False),
        sa.Column("length", sa.REAL(), nullable=False),
        sa.Column("length_margin", sa.REAL(), nullable=False),
        sa.Column("width", sa.REAL(), nullable=False),
        sa.Column("width_margin", sa.REAL(), nullable=False),
        sa.PrimaryKeyConstraint("analysis_id", "group_id", "drapery", "segment", name=op.f("group_contours_pkey")),
        schema="store",
    )
    op.create_table(
        "joint_ellipses",
        sa.Column("analysis_id", sa.BigInteger(), nullable=False),
        sa.Column("group_id", sa.Integer(), nullable=False),
        sa.Column("joint", sa.Integer(), nullable=False),
        sa.Column("figures", sa.Integer(), nullable=False),
        sa.Column("artworks", sa.Integer(), nullable=False),
        sa.Column("x", sa.REAL(), nullable=False),
        sa.Column("y", sa.REAL(), nullable=False),
        sa.Column("x_margin", sa.REAL(), nullable=False),
        sa.Column("y_margin", sa.REAL(), nullable=False),
        sa.Column("semi_major", sa.REAL(), nullable=False),
        sa.Column("semi_minor", sa.REAL(), nullable=False),
        sa.Column("tilt", sa.REAL(), nullable=False),
        sa.Column("area_low", sa.REAL(), nullable=False),
        sa.Column("area_high", sa.REAL(), nullable=False),
        sa.PrimaryKeyConstraint("analysis_id", "group_id", "joint", name=op.f("joint_ellipses_pkey")),
        schema="store",
    )
    op.create_table(
        "pose_cluster_leaves",
        sa.Column("analysis_id", sa.BigInteger(), nullable=False),
        sa.Column("is_upper", sa.Boolean(), nullable=False),
        sa.Column("leaf", sa.Integer(), nullable=False),
        sa.Column("split", sa.Integer(), nullable=False),
        sa.Column("height", sa.Double(), nullable=False),
        sa.Column("figures", sa.Integer(), nullable=False),
        sa.Column("first_cluster", sa.Integer(), nullable=False),
        sa.Column("last_cluster", sa.Integer(), nullable=False),
        sa.Column("skeleton", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("seen", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.PrimaryKeyConstraint("analysis_id", "is_upper", "leaf", name=op.f("pose_cluster_leaves_pkey")),
        schema="store",
    )
    op.create_table(
        "pose_cluster_members",
        sa.Column("analysis_id", sa.BigInteger(), nullable=False),
        sa.Column("is_upper", sa.Boolean(), nullable=False),
        sa.Column("figure_id", sa.BigInteger(), nullable=False),
        sa.Column("artwork_id", sa.BigInteger(), nullable=False),
        sa.Column("cluster", sa.Integer(), nullable=False),
        sa.Column("distance", sa.REAL(), nullable=False),
        sa.Column("mirrored", sa.Boolean(), nullable=False),
        sa.Column("place", sa.Integer(), nullable=False),
        sa.Column("split", sa.Integer(), nullable=False),
        sa.Column("height", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("analysis_id", "is_upper", "figure_id", name=op.f("pose_cluster_members_pkey")),
        schema="store",
    )
    op.create_table(
        "pose_cluster_shares",
        sa.Column("analysis_id", sa.BigInteger(), nullable=False),
        sa.Column("is_upper", sa.Boolean(), nullable=False),
        sa.Column("group_id", sa.Integer(), nullable=False),
        sa.Column("cluster", sa.Integer(), nullable=False),
        sa.Column("figures", sa.Integer(), nullable=False),
        sa.Column("artworks", sa.Integer(), nullable=False),
        sa.Column("share", sa.REAL(), nullable=False),
        sa.Column("share_low", sa.REAL(), nullable=False),
        sa.Column("share_high", sa.REAL(), nullable=False),
        sa.Column("expected", sa.REAL(), nullable=False),
        sa.Column("p", sa.Double(), nullable=False),
        sa.Column("p_corrected", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint(
            "analysis_id", "is_upper", "group_id", "cluster", name=op.f("pose_cluster_shares_pkey")
        ),
        schema="store",
    )
    op.create_table(
        "pose_cluster_visitors",
        sa.Column("analysis_id", sa.BigInteger(), nullable=False),
        sa.Column("is_upper", sa.Boolean(), nullable=False),
        sa.Column("figure_id", sa.BigInteger(), nullable=False),
        sa.Column("cluster", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("analysis_id", "is_upper", "figure_id", name=op.f("pose_cluster_visitors_pkey")),
        schema="store",
    )
    op.create_table(
        "pose_clusters",
        sa.Column("analysis_id", sa.BigInteger(), nullable=False),
        sa.Column("is_upper", sa.Boolean(), nullable=False),
        sa.Column("cluster", sa.Integer(), nullable=False),
        sa.Column("figures", sa.Integer(), nullable=False),
        sa.Column("artworks", sa.Integer(), nullable=False),
        sa.Column("stability", sa.REAL(), nullable=False),
        sa.Column("skeleton", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("seen", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("typical", postgresql.ARRAY(sa.BigInteger()), nullable=False),
        sa.Column("rare", postgresql.ARRAY(sa.BigInteger()), nullable=False),
        sa.PrimaryKeyConstraint("analysis_id", "is_upper", "cluster", name=op.f("pose_clusters_pkey")),
        schema="store",
    )
