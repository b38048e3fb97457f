"""The blocks and items of the model APIs, which message lists and the harnesses' logs both hold."""
