"""The folder of results that the commands write: its files, its lock and the user's edits."""
