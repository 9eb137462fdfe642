"""Numerical helpers that several methods need."""
