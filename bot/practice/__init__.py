"""Small bundled games, each a simulation with an expert."""
