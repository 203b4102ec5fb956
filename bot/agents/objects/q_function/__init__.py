"""The Q-function: a small network of action values, which corrects the look-ahead where the world model is wrong."""
