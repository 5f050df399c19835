"""The exception that is published as a NULL with a reason."""


class NotComputable(Exception):
    """The data do not allow a statistic. The message is published as the `reason` beside a NULL."""
