"""Frozen analysis plans"""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "analysis_plans",
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("design", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], name=op.f("fk_analysis_plans_study_id")
        ),
        sa.PrimaryKeyConstraint("study_id", "number", name=op.f("pk_analysis_plans")),
    )
    message = "analysis_plans is append-only"
    action = f"BEGIN SELECT RAISE(ABORT, '{message}'); END"
    if op.get_bind().dialect.name == "postgresql":
        action = "EXECUTE FUNCTION analysis_plans_no_change()"
        op.execute(
            "CREATE FUNCTION analysis_plans_no_change() RETURNS trigger LANGUAGE plpgsql AS $$ "
            f"BEGIN RAISE EXCEPTION '{message}' USING ERRCODE = '23000'; END $$"
        )
    for change in ("update", "delete"):
        op.execute(
            f"CREATE TRIGGER analysis_plans_no_{change} BEFORE {change} ON analysis_plans "
            f"FOR EACH ROW {action}"
        )
