"""Text as LaTeX that pdflatex sets with no package."""

import unicodedata

ESCAPES = {sign: f"\\{sign}" for sign in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    # At the start of a row, either sign would join the end of the row before.
    "[": "{[}",
    "*": "{*}",
    "\n": " ",
    "\r": " ",
}
GREEK = {
    "α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "ε": "varepsilon", "ϵ": "epsilon",
    "ζ": "zeta", "η": "eta", "θ": "theta", "ϑ": "vartheta", "ι": "iota", "κ": "kappa",
    "λ": "lambda", "μ": "mu", "ν": "nu", "ξ": "xi", "π": "pi", "ϖ": "varpi", "ρ": "rho",
    "ϱ": "varrho", "σ": "sigma", "ς": "varsigma", "τ": "tau", "υ": "upsilon", "φ": "varphi",
    "ϕ": "phi", "χ": "chi", "ψ": "psi", "ω": "omega",
    "Γ": "Gamma", "Δ": "Delta", "Θ": "Theta", "Λ": "Lambda", "Ξ": "Xi", "Π": "Pi", "Σ": "Sigma",
    "Υ": "Upsilon", "Φ": "Phi", "Ψ": "Psi", "Ω": "Omega",
}  # fmt: skip
SIGNS = {
    "±": "pm", "∓": "mp", "×": "times", "÷": "div", "·": "cdot", "⋅": "cdot", "∘": "circ",
    "∗": "ast", "⋆": "star", "⊕": "oplus", "⊗": "otimes", "⊙": "odot", "√": "surd",
    "≤": "leq", "≥": "geq", "⩽": "leq", "⩾": "geq", "≠": "neq", "≈": "approx", "∼": "sim",
    "≃": "simeq", "≅": "cong", "≡": "equiv", "∝": "propto", "≪": "ll", "≫": "gg",
    "→": "rightarrow", "←": "leftarrow", "↔": "leftrightarrow", "↑": "uparrow", "↓": "downarrow",
    "⇒": "Rightarrow", "⇐": "Leftarrow", "⇔": "Leftrightarrow", "↦": "mapsto",
    "∈": "in", "∉": "notin", "⊂": "subset", "⊃": "supset", "⊆": "subseteq", "⊇": "supseteq",
    "∪": "cup", "∩": "cap", "∅": "emptyset", "∧": "wedge", "∨": "vee", "¬": "neg",
    "∀": "forall", "∃": "exists", "∞": "infty", "∂": "partial", "∇": "nabla", "∆": "Delta",
    "∑": "sum", "∏": "prod", "∫": "int", "ℓ": "ell", "‖": "Vert", "∥": "parallel", "∣": "mid",
    "⊥": "perp", "⊤": "top", "⟨": "langle", "⟩": "rangle", "⌊": "lfloor", "⌋": "rfloor",
    "⌈": "lceil", "⌉": "rceil", "⋯": "cdots",
}  # fmt: skip
MATHS = {sign: f"\\{command}" for sign, command in (GREEK | SIGNS).items()} | {
    "−": "-",
    "⁄": "/",
    "′": "'",
    "°": r"^\circ",
}
LIKE_LATIN = dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))
"""The Greek letters for which LaTeX has no command."""
ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0305": "bar", "\u0307": "dot"}
"""The combining marks that mathematics puts on a letter."""
SCRIPTS = {"<super>": "textsuperscript", "<sub>": "textsubscript"}


def latex(text: str) -> str:
    """The text with its special characters escaped, and Greek and signs as commands.

    Any other character is left as it is. pdflatex knows accented Latin letters by itself.
    """
    parts: list[str] = []
    for character in unicodedata.normalize("NFC", text):
        if character in ACCENTS and parts:
            letter = parts.pop()
            inner = letter.strip("$") if letter.startswith("$") else rf"\mbox{{{letter}}}"
            parts.append(rf"$\{ACCENTS[character]}{{{inner}}}$")
        else:
            parts.append(_character(character))
    return "".join(parts)


def _character(character: str) -> str:
    if character in MATHS:
        return f"${MATHS[character]}$"
    if character in ESCAPES or character in LIKE_LATIN:
        return (ESCAPES | LIKE_LATIN)[character]
    # Unicode gives the plain form of such as 𝛼, ², ₁, ½ and the micro sign.
    kind, _, codes = unicodedata.decomposition(character).partition(" ")
    if not kind.startswith("<"):
        return character
    plain = latex("".join(chr(int(code, 16)) for code in codes.split()))
    return rf"\{SCRIPTS[kind]}{{{plain}}}" if kind in SCRIPTS else plain
