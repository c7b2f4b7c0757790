"""Scripted readers that try a study before anyone is paid."""
