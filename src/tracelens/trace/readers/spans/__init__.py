"""Traces made of spans. `containers` says how a span is saved, and `conventions` what its attributes mean."""
