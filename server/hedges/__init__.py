"""What people took from each hedge, and simulated readers fitted to that."""
