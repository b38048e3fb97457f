"""Finding, capturing and checking runs, one or many at a time."""
