"""The review store: tags, findings, queues and the judge's verdicts."""
