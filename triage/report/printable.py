"""Text that is safe to show."""


def printable(text: str) -> str:
    """Names and messages come from users' files: a control character in one is shown, not obeyed."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)
