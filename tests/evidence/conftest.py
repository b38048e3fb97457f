from evidence_support import cli, log, service

__all__ = ["cli", "log", "service"]
