"""The mixture's adjustment factor, and the surrogate that guides proposals."""
