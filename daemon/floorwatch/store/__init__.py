"""What the box keeps in its state folder."""
