"""Where samples come from: files, sound cards and network streams."""
