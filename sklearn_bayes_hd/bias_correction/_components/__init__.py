"""The mixture's sampler and predictions; doc/developer/mixture.rst derives them."""
