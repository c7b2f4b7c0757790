"""What readers are owed, and what has been sent."""
