"""The report as one page: no scripts, and nothing fetched from anywhere."""

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from analysis.analysis_plan import output as planned
from analysis.output import charts, layout, methods, prose, wording
from analysis.output.table import Table
from analysis.results import Results

_TEMPLATES = Environment(
    loader=PackageLoader("analysis"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(
    charts=charts,
    layout=layout,
    methods=methods.methods,
    planned=planned,
    prose=prose,
    count=wording.count,
)


def render_html(
    report: Results,
    *,
    title: str,
    links: Sequence[tuple[str, str]] = (),
    more: Sequence[Table] = (),
) -> str:
    """`links` are (label, href) pairs for a navigation bar at the top. `more` are further tables.

    The page has one inline `<style>` element and no `style` attributes.
    """
    page = _TEMPLATES.get_template("report.html")
    return page.render(report=report, title=title, links=links, more=more)


def render_summary(report: Results) -> str:
    """The finding and the main tables, as a fragment that takes a notebook's own style."""
    return _TEMPLATES.get_template("summary.html").render(report=report)
