"""Getting a message to a phone."""
