"""The version and location of the data that a workspace keeps between releases."""

# Of the published warehouse and the history files. A release that raises it must migrate what users have.
FORMAT_VERSION = 1
HISTORY_DIRECTORY = "history"
