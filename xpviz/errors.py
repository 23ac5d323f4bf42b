class UserError(Exception):
    """A fault in what xpviz was given. Its message is shown as it is, with no traceback."""


class ReviewFailed(Exception):
    """A cluster gave no answer about a token or a right, so nothing may be assumed."""
