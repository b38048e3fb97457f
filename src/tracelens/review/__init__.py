"""What a team does with flags: tagging, queues, agreement, exports and the audit of the judge."""
