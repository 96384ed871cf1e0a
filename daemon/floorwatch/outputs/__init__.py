"""All that takes the home's events to the world. Outputs know nothing of each other; hub.py joins them to the home."""
