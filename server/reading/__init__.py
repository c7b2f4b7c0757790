"""Readers, their visits, the places that they hold and their forecasts."""
