"""Tell the planner how common each label is.

`--where` compares labels in lower case. With no statistics on that, a label that most figures have is taken for a
rare one, and looked up figure by figure.
"""

from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.execute("CREATE STATISTICS store.labels_in_lower_case ON kind, lower(label) FROM store.labels")
    op.execute("ANALYZE store.labels")
