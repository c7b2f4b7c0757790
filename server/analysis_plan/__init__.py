"""Freezing an analysis plan before people answer, and keeping track of what changed later."""
