"""The naive Bayes model of binary features, on which the mixture also builds."""
