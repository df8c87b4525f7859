"""The one error that users see."""


class SonarError(Exception):
    """Bad input or set-up. The message names the cause and, where there is one, the fix."""
