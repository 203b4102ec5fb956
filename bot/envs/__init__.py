"""Profiles, and the desktop, Gymnasium and socket environments. No torch."""
