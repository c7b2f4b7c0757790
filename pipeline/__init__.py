"""Question sets, models, policies, simulated readers and training."""
