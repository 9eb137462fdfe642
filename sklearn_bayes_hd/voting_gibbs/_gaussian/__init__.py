"""The sampler and the predictions of the regressor, whose likelihood is Gaussian."""
