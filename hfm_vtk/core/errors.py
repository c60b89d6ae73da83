"""The errors that users are meant to read. Each message is one line: the cause, then the remedy."""


class HFMError(Exception):
    """Something the user can mend; the command line shows it without a traceback."""


class InputError(HFMError, ValueError):
    """A file, an array or a setting that cannot be used."""


class FileInUse(InputError):
    """A file that Windows will not replace, because another program has it open."""


class UntrustedModel(InputError):
    """Fields were asked of a model that failed its own checks."""


class FitError(HFMError, RuntimeError):
    """A fit that gave no usable model."""
