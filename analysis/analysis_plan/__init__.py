"""A frozen analysis plan: what it fixes, its primary test, and how a report leads with that."""
