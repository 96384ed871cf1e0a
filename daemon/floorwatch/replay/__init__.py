"""Recordings through the detector, each as a stream of its own."""
