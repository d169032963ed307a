"""A module for each format of file, and `reading.read`, which makes a corpus of any."""
