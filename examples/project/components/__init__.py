"""The project's own components."""
