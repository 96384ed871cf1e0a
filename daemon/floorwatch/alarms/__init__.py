"""Alarms and what the box says about itself, as pure state and typed messages."""
