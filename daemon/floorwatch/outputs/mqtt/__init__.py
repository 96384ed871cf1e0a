"""Telling a broker, and Home Assistant behind it."""
