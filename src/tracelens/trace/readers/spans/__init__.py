"""Traces made of spans. `containers` says how a span is saved, and `conventions` what its attributes mean.

`dialogue` reads what the model asked for, `executions` what the tools did, `joining` pairs the two, and `run` reports.
"""
