"""The regression gate behind `compare` and `run --against`."""
