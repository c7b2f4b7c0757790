"""From a forecast table to a report."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import pandas as pd

from analysis.analysis_plan import primary
from analysis.analysis_plan.record import Record
from analysis.cells import cell_text, column_name
from analysis.drop_out import FINISHED, drop_out, forecasts_only, read_finished
from analysis.errors import InputError
from analysis.forecast_table import SAMPLING, UNREADABLE, check, sampling
from analysis.options import Options
from analysis.output import layout, prose, sheets
from analysis.output.wording import count
from analysis.policies import PEOPLE, Breakdown, break_down
from analysis.protocol import Protocol
from analysis.protocols import PROTOCOLS
from analysis.results import Exclusion, Results, Terms, WithExcluded
from analysis.rows import check_groups, coded, digest, first_simulated, samples
from analysis.scales import read_scales, scales
from analysis.stats.readers import reader_metrics

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SURPLUS = "surplus: the item already had all its readers"
_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Settings(Options):
    """The options of `hedgerow analyze`, which a report records."""

    by: tuple[str, ...] = ()  # Columns to split the results by, one at a time.
    protocol: str | None = None  # Default: the table's `protocol` column.

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.protocol not in (None, *PROTOCOLS):
            raise InputError(
                f"--protocol must be one of {', '.join(PROTOCOLS)}, not {self.protocol!r}."
            )


class Report(Results):
    """What `analyze` returns: the results, with ways to look at them from Python."""

    settings: Settings

    def document(self) -> dict[str, Any]:
        # The JSON depends on the forecasts alone, not on the scale that the file gave them in.
        headline, *remarks = prose.opening(replace(self, scale=None))
        return super().document() | {"headline": headline, "remarks": remarks}

    def to_frame(self) -> pd.DataFrame:
        """A row for each policy, kind of reader and measure, with its value and 95% interval."""
        return sheets.tidy(self)

    def plot(self) -> "Figure":
        """The report's first charts, side by side: as a rule, its reliability diagrams."""
        from analysis.output.drawing import side_by_side

        return side_by_side(next((gallery.charts for gallery in layout.galleries(self)), []))

    def __repr__(self) -> str:
        size = f"{count(self.rows, 'row')}, {count(len(self.policies), 'policy', 'policies')}"
        return f"<Report on {size}: {prose.opening(self)[0]}>"

    def _repr_html_(self) -> str:
        from analysis.html import render_summary

        return render_summary(self)


def analyze(
    table: pd.DataFrame, settings: Settings = Settings(), analysis_plan: Record | None = None
) -> Report:
    """Analyse a table with the forecast table's columns, and confidence from 0 to 1."""
    by = list(dict.fromkeys(map(column_name, settings.by)))
    checked, notes = _checked(table, by, settings, analysis_plan)
    left, checked = drop_out(checked), forecasts_only(checked)
    reasons = checked["excluded"].replace(UNREADABLE, "")  # Those are counted, not excluded.
    if analysis_plan:
        rule = primary.ruled_out(checked, analysis_plan.binding)
        reasons = reasons.mask(rule != "", rule)
    marked = reasons != ""
    reasons = reasons.mask(checked["surplus"] & ~marked, SURPLUS)
    stated = checked["confidence"].notna()
    rated = stated | checked["no_answer"] | (not stated.any())  # A protocol may ask for none.
    usable = rated & checked["correct"].notna() | checked["unreadable"]
    if settings.include_excluded:
        reasons = reasons.mask(usable, "")
    kept = checked[reasons == ""]
    check_groups(kept, by)
    if settings.baseline not in (None, *(names := list(kept["policy"].unique()))):
        listed = ", ".join(names[:50])
        raise InputError(f"--baseline {settings.baseline}: the policies are {listed}.")
    first, terms = first_simulated(kept), _terms(kept)
    rows = coded(kept, first)
    found = samples(rows)
    overall = _break_down(rows, list(found), settings, notes)

    with_excluded = None
    if (restorable := usable & marked & (reasons != "")).any():
        check_groups(more := checked[(reasons == "") | restorable], [])
        # A key must mean the same simulated reader on both sides of the comparison.
        more = coded(more, first_simulated(more) if first is None else first)
        again = _break_down(more, list(its := samples(more)), settings, notes)
        with_excluded = WithExcluded(again.policies, again.differences, len(more) - len(kept), its)
    planned = primary.run(checked, usable, analysis_plan, settings) if analysis_plan else None
    return Report(
        version=version("hedgerow"),
        table_sha256=digest(checked),
        settings=settings,
        rows=len(checked),
        samples=found,
        policies=overall.policies,
        differences=overall.differences,
        splits={
            name: {
                cell_text(value): _break_down(part, list(found), settings, notes, split=True)
                for value, part in rows.groupby(kept[name], dropna=False)
            }
            for name in by
        },
        readers=[
            reader
            for kind in filter(found.__contains__, PEOPLE)
            for reader in reader_metrics(rows, kind, readers_answer=terms.readers_answer)
        ],
        exclusions=[
            Exclusion(str(reason), len(readers), sorted(set(readers) - {""}))
            for reason, readers in checked["reader"][reasons != ""].groupby(reasons)
        ],
        with_excluded=with_excluded,
        drop_out=left,
        terms=terms,
        scales=scales(kept, settings),
        scale=table.attrs.get("confidence_scale") if stated.any() else None,
        analysis_plan=planned,
    )


def _checked(
    table: pd.DataFrame, by: list[str], settings: Settings, analysis_plan: Record | None
) -> tuple[pd.DataFrame, dict[Protocol, list[str]]]:
    """The typed and sorted table, with each protocol's columns, and its notes on them."""
    table = table.reset_index(drop=True) if table.index.has_duplicates else table
    table = table.assign(protocol=settings.protocol) if settings.protocol else table.copy(False)
    source = table.attrs.setdefault("source", "The forecast table")
    checked, notes = check(table, source, keep=by), {}
    if settings.assisted:
        checked[list(SAMPLING)] = sampling(table, source)
    if "finished" in table:
        checked[FINISHED] = read_finished(table["finished"], source)
    checked = checked.join(read_scales(table, source))
    stated, checked["protocol"] = checked["protocol"], Terms.protocol
    if unknown := sorted(set(stated.unique()) - {"", *PROTOCOLS}):
        message = "%s: the protocol %.40r is none of %s, and is read as the first."
        _log.warning(message, source, unknown[0], ", ".join(PROTOCOLS))
    for name in PROTOCOLS:  # A policy has one protocol, even where only some of its rows name it.
        checked.loc[checked["policy"].isin(checked["policy"][stated == name]), "protocol"] = name
    for protocol, part in _by_protocol(checked):
        own, notes[protocol] = protocol.read(table.loc[part.index], part)
        if "item_id" in own:
            checked.loc[own.index, "item_id"] = own.pop("item_id")
        # The prefix keeps these apart from the same columns, read as text for `--by`.
        checked = checked.join(own.add_prefix(f"{protocol.terms.protocol}:"))
    if analysis_plan:
        checked = checked.join(primary.read_columns(table, checked, analysis_plan))
    # One order for every order of the file, so that even the rounding of sums is the same.
    return checked.reset_index(drop=True).sort_values(list(checked.columns)), notes


def _break_down(
    rows: pd.DataFrame,
    keys: list[str],
    settings: Settings,
    notes: dict[Protocol, list[str]],
    *,
    split: bool = False,
) -> Breakdown:
    found = break_down(rows, keys, settings, readers_answer=_terms(rows).readers_answer)
    for protocol, part in _by_protocol(rows[~rows["unreadable"]]):
        if split and not protocol.in_splits:
            continue
        own = protocol.with_columns(part)
        for name, block in protocol.blocks(own, settings, notes[protocol]).items():
            found.policies[name] = replace(found.policies[name], block=block)
    return found


def _by_protocol(rows: pd.DataFrame) -> Iterator[tuple[Protocol, pd.DataFrame]]:
    names = sorted(rows["protocol"].unique())
    for name in names:  # A large table of one protocol is not copied.
        yield PROTOCOLS[name], rows[rows["protocol"] == name] if names[1:] else rows


def _terms(rows: pd.DataFrame) -> Terms:
    used = [PROTOCOLS[name].terms for name in rows["protocol"].unique()]
    return used[0] if len(used) == 1 else Terms(readers_answer=all(t.readers_answer for t in used))
