"""The one exception whose message is meant for the user."""


class Refusal(Exception):
    """Input or state that rules a request out. The message names the cause and, where there is one, the remedy.

    It may quote the user's file, so it is shown to that user and never logged.
    """
