"""What readers are asked before and after their tasks, and what staff get of it."""
