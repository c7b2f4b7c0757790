"""A report as prose, tables and figures."""
