"""The naive Bayes model of continuous features."""
