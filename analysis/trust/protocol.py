"""The `trust` protocol: readers give the probability that the model's answer is right."""

import pandas as pd

from analysis.options import Options
from analysis.protocol import Protocol
from analysis.results import Terms
from analysis.stats.estimates import Result
from analysis.stats.forecasts import Forecasts
from analysis.stats.scores import mean_where_known
from analysis.trust import columns, prose, sheets, study, tables
from analysis.trust.measures import MEASURES


class TrustProtocol(Protocol):
    terms = Terms(
        protocol="trust",
        readers_answer=False,
        accuracy="The model’s accuracy",
        graded="The model’s answers",
    )
    read = staticmethod(columns.read_columns)
    blocks = staticmethod(study.trust_blocks)
    sections = staticmethod(tables.sections)
    remarks = staticmethod(prose.remarks)
    methods = staticmethod(prose.methods)
    sheet_rows = staticmethod(sheets.rows)
    columns = columns.COLUMNS
    sheets = sheets.COLUMNS
    measures = MEASURES

    def measure(self, key: str, rows: pd.DataFrame, options: Options) -> Result:
        if key == "followed":
            return mean_where_known(rows[key], Forecasts.of(rows))
        return super().measure(key, rows, options)
