"""Schema 2: each participant's homework."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    participant_key = sa.ForeignKey("participants.id", ondelete="CASCADE")
    op.create_table(
        "homework",
        sa.Column("participant_id", sa.Integer, participant_key, primary_key=True),
        sa.Column("progress", sa.JSON, nullable=False),
        sa.Column("source", sa.Text),
        sa.Column("handed_in_at", sa.BigInteger),
    )
