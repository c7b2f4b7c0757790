"""Who may see and steer studies."""
