"""Errors that are shown to the user as a message, never as a traceback."""


class HedgerowError(Exception):
    """Something failed for a reason that the message explains. Commands exit with 1."""


class InputError(HedgerowError):
    """The user's file or option is wrong; the message names file, row and cause. Exits with 2."""
