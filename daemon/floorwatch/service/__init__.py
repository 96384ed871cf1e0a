"""The running daemon: listen, detect, record, tell."""
