"""The study server and the `hedgerow` command."""
