"""Replies to questionnaires, and when a reader left the debrief"""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("visits", sa.Column("debriefed_at", sa.DateTime(timezone=True)))
    op.create_table(
        "questionnaire_replies",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("reader_id", sa.Integer(), nullable=False),
        sa.Column("part", sa.Text(), nullable=False),
        sa.Column("design_version", sa.Integer(), nullable=False),
        sa.Column("answers", sa.JSON(), nullable=False),
        sa.Column("free_text", sa.JSON()),
        sa.Column("released", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.CheckConstraint(
            "part IN ('before', 'after')", name=op.f("ck_questionnaire_replies_known_part")
        ),
        sa.ForeignKeyConstraint(
            ["reader_id"], ["readers.id"], name=op.f("fk_questionnaire_replies_reader_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_questionnaire_replies")),
        sa.UniqueConstraint(
            "reader_id", "part", name=op.f("uq_questionnaire_replies_reader_id_part")
        ),
    )
