"""A log as a file: its bytes, its JSON records and the files beside it, whatever its format."""
