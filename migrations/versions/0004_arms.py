"""A reader's arm, in a study between subjects"""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("readers", sa.Column("arm", sa.Text()))
