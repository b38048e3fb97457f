"""A table for each dialect, from the kinds of part that its messages have to the function that reads each kind.

A kind that is in no table is never passed over: `parsing` makes it Unread, and the trace then has a gap.
"""
