"""Reading a notebook's parameters, which papermill may hand over as text."""


def names_in(text: object) -> list[str]:
    """The names in a notebook's list parameter: "iris,wine", "[iris, wine]" or a real list."""
    pieces = text if isinstance(text, list | tuple) else str(text).strip(" []()").split(",")
    return list(dict.fromkeys(name for piece in pieces if (name := str(piece).strip(" '\""))))
