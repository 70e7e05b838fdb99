class UserError(Exception):
    """A problem the user can mend. The message is one sentence that names the cause."""
