"""One agent, written in each framework. Each is run as `python -m desk_agents.NAME WAY`, in a process of its own."""
