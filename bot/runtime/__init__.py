"""The actor, the learner, the links between them and the watchdog over both."""
