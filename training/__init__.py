"""Trains the curator: python -m training --help."""
