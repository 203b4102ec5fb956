"""Policies and learning rules. Nothing here sees an environment."""
