"""The reversible-jump sampler over any concave likelihood."""
