"""What many runs show together: statistics, patterns, reports and the regression gate."""
