"""The run folder: a log, frozen with everything that it is checked against."""
