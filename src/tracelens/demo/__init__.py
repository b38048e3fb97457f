"""A simulated world: stand-in services, two skills and a scripted agent."""
