"""A simulated reader that has learnt from people what hedges mean."""
