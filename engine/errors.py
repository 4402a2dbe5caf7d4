class InputError(ValueError):
    """A spec, table or file that cannot be used. The message says what to change."""

    def __init__(self, reason: str, field: str = "") -> None:
        super().__init__(f"{field}: {reason}" if field else reason)
        self.reason = reason
        self.field = field  # a dotted spec key, so that a form can show the reason beside it
