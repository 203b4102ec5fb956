"""Encoders, heads and the transition model."""
