"""The shipped model, as package data."""
