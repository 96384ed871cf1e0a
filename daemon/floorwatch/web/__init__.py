"""One HTTP API, for the page and, over a Unix socket, for the command line."""
