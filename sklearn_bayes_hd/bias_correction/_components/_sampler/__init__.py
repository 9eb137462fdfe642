"""The Markov chain on the labels, theta and the alphas."""
