"""A fitted model as tables and files."""
