"""What every layer shares: action heads, segments, interfaces, the clock and errors. No torch."""
