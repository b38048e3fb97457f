"""Bounds on a suite, far above real use. docs/suites.md states them."""

FILE_BYTES = 32 * 2**20
YAML_DEPTH = 100
YAML_ALIAS_VALUES = 1_000_000
CHECKS = 2_000_000
EXPRESSION_FUEL = 20_000_000
REGEX_REPEATS = 1_000_000
REGEX_SECONDS = 2.0
