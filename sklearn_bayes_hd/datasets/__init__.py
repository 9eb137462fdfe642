"""Generators of data from the package's models."""
