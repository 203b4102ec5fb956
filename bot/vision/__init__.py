"""Pixels in, facts out."""
