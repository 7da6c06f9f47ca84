"""The failures that users are told about. Anything else is a bug."""


class BearingwatchError(Exception):
    """The run failed for a reason that the message explains. The command line exits with 1."""


class InputError(BearingwatchError, ValueError):
    """A file or setting is wrong. The message names the place and the cause. Commands exit with 2."""


class MissingToolError(BearingwatchError):
    """A compiler, emulator or optional package is absent. The message says what to install."""
