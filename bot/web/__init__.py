"""The local pages for calibrating a game and watching a run."""
