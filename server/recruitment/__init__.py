"""Where readers come from, and their standing on that platform."""
