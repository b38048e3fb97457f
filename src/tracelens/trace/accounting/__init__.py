"""What looks like an action in any log, so that one which no reader took becomes a gap."""
