class UserError(Exception):
    """An error in the user's input or setup. Its message is shown with no traceback."""


class RequestFailed(UserError):
    """A request to xpviz's own API has failed."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status
        """The HTTP status, or 0 if there was no answer."""


class ReviewFailed(Exception):
    """The cluster did not answer a TokenReview or a SubjectAccessReview."""
