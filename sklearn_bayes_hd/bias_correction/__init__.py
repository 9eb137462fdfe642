"""Classifiers that stay calibrated after feature screening."""
