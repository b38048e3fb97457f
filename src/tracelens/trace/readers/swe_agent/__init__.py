"""Trajectories of SWE-agent and of mini-swe-agent."""
