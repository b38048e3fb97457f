"""What the model APIs write, which message lists, spans and the harnesses' logs all hold."""
