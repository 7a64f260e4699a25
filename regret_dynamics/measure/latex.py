"""A table of text as LaTeX that needs no package."""

import unicodedata

import pandas as pd

_SIGNS = {mark: rf"\{mark}" for mark in "&%$#_{}"}
_SIGNS |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\n": " "}
_SIGNS |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
_MATHS = {"±": "pm", "µ": "mu", "√": "surd", "∞": "infty", "≤": "leq", "≥": "geq", "≈": "approx", "→": "to"}
_MATHS |= {"ς": "varsigma", "ϵ": "epsilon", "ϕ": "phi", "ℓ": "ell"}
_MATHS |= {letter: unicodedata.name(letter).split()[-1].lower() for letter in "αβγδεζηθικμνξπρστυφχψω"}
_MATHS |= {"λ": "lambda"}  # Unicode spells it with no b
_MATHS |= {letter: _MATHS[letter.lower()].title() for letter in "ΓΔΘΛΞΠΣΥΦΨΩ"}
_LOOK_ALIKES = dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο−₀₁₂₃₄₅₆₇₈₉", "ABEZHIKMNOPTXo-0123456789", strict=True))
_TABLE = str.maketrans(_SIGNS | {sign: rf"$\{name}$" for sign, name in _MATHS.items()} | _LOOK_ALIKES)


def tabular(text: pd.DataFrame, left: int) -> str:
    """The first `left` columns are flush left, and the others flush right."""
    rows = [text.columns, *text.to_numpy()]
    head, *body = (" & ".join(cell.translate(_TABLE) for cell in row) + r" \\" for row in rows)
    opening = rf"\begin{{tabular}}{{{'l' * left}{'r' * (text.shape[1] - left)}}}"
    return "\n".join([opening, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}", ""])
