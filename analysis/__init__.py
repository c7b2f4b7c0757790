"""Calibration and agreement statistics for forecast tables."""
