"""A study: so many trials of every task in every cell of a matrix, each of them run, captured and checked."""
