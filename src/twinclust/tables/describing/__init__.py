"""What the segments are called, and what they are worth."""
