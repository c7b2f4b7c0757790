"""The `reliance` protocol. `correct` and `confidence` are those of the final answer."""

import pandas as pd

from analysis.options import Options
from analysis.protocol import Protocol
from analysis.reliance import columns, prose, sections, study
from analysis.reliance.measures import MEASURES
from analysis.results import Terms
from analysis.stats.estimates import Result


class RelianceProtocol(Protocol):
    terms = Terms(protocol="reliance", accuracy="Final accuracy")
    needs_confidence = False
    other_seconds = "first_seconds"
    in_splits = True
    read = staticmethod(columns.read_columns)
    blocks = staticmethod(study.reliance_blocks)
    finding = staticmethod(prose.finding)
    methods = staticmethod(prose.methods)
    sections = staticmethod(sections.sections)
    columns = columns.COLUMNS
    measures = MEASURES

    def measure(self, key: str, rows: pd.DataFrame, options: Options) -> Result:
        return study.rates(rows).get(key) or super().measure(key, rows, options)
