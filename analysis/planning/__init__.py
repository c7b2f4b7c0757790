"""How large a study must be, from a pilot or from stated assumptions."""
