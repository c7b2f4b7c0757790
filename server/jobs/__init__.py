"""Background work: writing paragraphs and simulated reading."""
