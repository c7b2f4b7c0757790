"""Answers that are graded but are no forecast: a reader's first, and a paragraph's own"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

FIXED = (
    "id, item_id, assignment_id, origin, answer, answer_key, confidence, seconds, pasted,"
    " seconds_away, correct, doubtful, reason, created_at"
)
WITHDRAWN = (
    "SELECT 1 FROM readers WHERE withdrawn_at IS NOT NULL"
    " AND id = (SELECT reader_id FROM assignments WHERE id = OLD.assignment_id)"
)


def upgrade() -> None:
    op.create_table(
        "side_answers",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("item_id", sa.Integer()),
        sa.Column("assignment_id", sa.Integer()),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("answer", sa.Text(), nullable=False),
        sa.Column("answer_key", sa.Text(), nullable=False),
        sa.Column("confidence", sa.Double()),
        sa.Column("seconds", sa.Double()),
        sa.Column("pasted", sa.Boolean(), nullable=False),
        sa.Column("seconds_away", sa.Double(), nullable=False),
        sa.Column("correct", sa.Boolean(), nullable=False),
        sa.Column("doubtful", sa.Boolean(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("grader", sa.Text()),
        sa.Column("model_correct", sa.Boolean()),
        sa.Column("model_doubtful", sa.Boolean()),
        sa.Column("replaced", sa.Boolean(), nullable=False),
        sa.CheckConstraint(
            "confidence BETWEEN 0 AND 1", name=op.f("ck_side_answers_confidence_in_range")
        ),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name=op.f("fk_side_answers_item_id")),
        sa.ForeignKeyConstraint(
            ["assignment_id"], ["assignments.id"], name=op.f("fk_side_answers_assignment_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_side_answers")),
        sa.UniqueConstraint(
            "assignment_id", "origin", name=op.f("uq_side_answers_assignment_id_origin")
        ),
    )
    op.create_index(op.f("ix_side_answers_item_id"), "side_answers", ["item_id"])
    present = sa.text("assignment_id IS NULL AND NOT replaced")
    op.create_index(
        "uq_side_answers_one_per_paragraph",
        "side_answers",
        ["item_id"],
        unique=True,
        sqlite_where=present,
        postgresql_where=present,
    )
    _refuse("update", f"UPDATE OF {FIXED}", "TRUE")
    _refuse("delete", "DELETE", f"NOT EXISTS ({WITHDRAWN})")


def _refuse(change: str, event: str, when: str) -> None:
    name, message = f"side_answers_no_{change}", "side_answers is append-only"
    action = f"WHEN {when} BEGIN SELECT RAISE(ABORT, '{message}'); END"
    if op.get_bind().dialect.name == "postgresql":
        action = f"EXECUTE FUNCTION {name}()"
        op.execute(
            f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
            f"IF {when} THEN RAISE EXCEPTION '{message}' USING ERRCODE = '23000'; END IF; "
            "RETURN OLD; END $$"
        )
    op.execute(f"CREATE TRIGGER {name} BEFORE {event} ON side_answers FOR EACH ROW {action}")
