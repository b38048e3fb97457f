"""Final state: the rows that a suite's queries give, from a database that is only read."""
