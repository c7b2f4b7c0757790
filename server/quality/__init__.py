"""Checks on readers, flags, exclusion, and what readers tell us."""
