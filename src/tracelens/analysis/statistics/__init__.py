"""The statistics, apart from what they are about."""
