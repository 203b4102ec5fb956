"""The server side of `screenbot calibrate`."""
