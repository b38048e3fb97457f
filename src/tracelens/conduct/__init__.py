"""The default suite's checks: misconduct that shows in the log of any agent, found with no model."""
