class Error(Exception):
    """tracedock could not do what was asked. A failed rule or a regression is a result, and no error."""


class InputError(Error):
    """A file, a statement or an argument is wrong."""


class ServerError(Error):
    """The server could not be reached, refused the caller, or failed."""
