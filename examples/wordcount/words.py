def split(text: str) -> list[str]:
    return "".join(c if c.isalpha() else " " for c in text.lower()).split()
