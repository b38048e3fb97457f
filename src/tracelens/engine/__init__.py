"""Stages 3 and 4: materialize checks, pair calls with steps, decide, and fold failures under roots."""
