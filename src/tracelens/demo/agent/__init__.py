"""A scripted agent. It really calls the tools, so a mistake planted in it travels as far as the data carries it."""
