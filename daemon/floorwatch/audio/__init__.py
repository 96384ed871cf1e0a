"""Where samples come from: files and sound cards."""
