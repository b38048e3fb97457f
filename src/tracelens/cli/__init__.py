"""The command line. Each command is the module of the same name."""
