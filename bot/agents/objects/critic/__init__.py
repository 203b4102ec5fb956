"""The critic: a small Q-network that corrects the look-ahead where the world model is wrong."""
