"""The screens for working through a queue, settling it, and auditing the judge."""
