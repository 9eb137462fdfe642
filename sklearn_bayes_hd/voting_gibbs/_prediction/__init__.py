"""The classifier's predictions: the stored draws vote."""
