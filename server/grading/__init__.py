"""Whether an answer is right, and who or what said so."""
