"""Schema 2: each participant's homework, presence and return code, and row-level security."""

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
    op.add_column(
        "participants", sa.Column("seen_at", sa.BigInteger, nullable=False, server_default="0")
    )
    op.add_column("participants", sa.Column("return_code_hash", sa.Text))
    if op.get_context().dialect.name == "postgresql":
        # With no policy, only the owner has access. Supabase grants its API's roles every table.
        for table in ("alembic_version", "rooms", "participants", "responses", "homework"):
            op.execute(f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY")
