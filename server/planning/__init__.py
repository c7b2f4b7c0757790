"""Sizes and prices a study before anyone is recruited."""
