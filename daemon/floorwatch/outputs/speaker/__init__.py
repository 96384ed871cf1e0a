"""Speaking to the resident."""
