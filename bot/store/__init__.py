"""Checkpoints, recordings and metrics."""
