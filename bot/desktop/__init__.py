"""Windows, capture, input, listening and private displays."""
