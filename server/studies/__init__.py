"""Studies, their batches and their items."""
