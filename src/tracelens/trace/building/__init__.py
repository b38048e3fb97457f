"""What every reader makes a Trace with: the builder, and the parts of a call that most formats spell alike."""
