"""What a room has been taught: its falls and its ordinary sounds."""
