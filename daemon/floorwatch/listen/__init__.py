"""What one room hears besides falls: trouble with the sensor, footsteps and long quiet."""
