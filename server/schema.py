"""Every table, gathered for Alembic."""

from server.columns import Base
from server.grading import models as grading
from server.jobs import models as jobs
from server.reading import models as reading
from server.recruitment import models as recruitment
from server.staff import models as staff
from server.studies import models as studies

FEATURES = (grading, jobs, reading, recruitment, staff, studies)
metadata = Base.metadata
