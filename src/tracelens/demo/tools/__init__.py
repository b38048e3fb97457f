"""The tools that the two skills use, for the scripted agent and over MCP."""
