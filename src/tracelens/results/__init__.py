"""What checking a run gives: the one result, in memory and as JSON."""
