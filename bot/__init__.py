"""screenbot learns to play a desktop game from its pixels."""
