"""A measurement on each row."""

from ._links import IdentityLink
from ._outcome import Outcome


class Numbers(IdentityLink, Outcome):
    """Numbers that are normal about their scores, with a variance of 1."""
