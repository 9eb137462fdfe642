"""The reversible-jump sampler of the classifier, under a logistic likelihood."""
