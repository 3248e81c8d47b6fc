"""Any text in LaTeX: escaping it, and estimating how wide it is in 8-point type."""

import re
import unicodedata
from functools import lru_cache

UNKNOWN_CHARACTER = r"\providecommand{\esabenchchar}[2]{[U+#2]}"
"""pdfLaTeX has no font for most scripts, so their characters print as code points unless the user says otherwise."""

_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi chi psi omega"
_GREEK_CAPITALS = "Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
_COMMANDS = {
    **{character: f"\\{character}" for character in "&%#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    # In text mode, these four come from a font that a plain TeX has only as bitmaps, which publishers refuse.
    "$": r"$\$$",
    "†": r"$\dagger$",
    "‡": r"$\ddagger$",
    "§": r"$\S$",
    "°": r"$^\circ$",
    "±": r"$\pm$",
    "≤": r"$\leq$",
    "\N{MICRO SIGN}": r"$\mu$",
    "\N{EN DASH}": r"\textendash{}",
    "\N{EM DASH}": r"\textemdash{}",
    # After a row's end, these two would be read as its options.
    "[": "{[}",
    "*": "{*}",
    **{
        letter: f"\\{name}{{}}" for letter, name in zip("ßæÆœŒøØłŁ", ("ss", "ae", "AE", "oe", "OE", "o", "O", "l", "L"))
    },
    **{letter: f"$\\{name}$" for letter, name in zip("αβγδεζηθικλμνξπρστφχψω", _GREEK.split())},
    **{letter: f"$\\{name}$" for letter, name in zip("ΓΔΘΛΞΠΣΦΨΩ", _GREEK_CAPITALS.split())},
}
# Unicode's combining accents, and LaTeX's command for each.
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc"))


@lru_cache(maxsize=10_000)
def escaped(text: str) -> str:
    """Return the text on one line, with nothing left in it that LaTeX would act on."""
    characters = unicodedata.normalize("NFC", " ".join(text.split()))
    return re.sub(r"-(?=-)", "-{}", "".join(map(_character, characters)))  # Two hyphens would make a dash.


def _character(character: str) -> str:
    if character in _COMMANDS:
        return _COMMANDS[character]
    if character.isascii() and character.isprintable():
        return character
    apart = unicodedata.normalize("NFD", character)
    letter, accent = apart[0], apart[1:]
    if letter.isascii() and accent in _ACCENTS:
        return f"\\{_ACCENTS[accent]}{{{letter}}}"
    return rf"\esabenchchar{{{character if character.isprintable() else '?'}}}{{{ord(character):04X}}}"


@lru_cache(maxsize=10_000)
def width(text: str) -> float:
    """Return about how many points the text takes in Computer Modern, which is wider than Times."""
    return sum(map(_character_width, text))


def _character_width(character: str) -> float:
    if character in ".,":
        return 2.4
    if character in " :;!'|[]()-_fijlrst†‡§":
        return 3.3
    if character.isdigit() and character.isascii():
        return 4.3
    if character in "mwMW%@":
        return 8.0
    if character.islower() and character.isascii():
        return 4.6
    return 38.0 if "esabenchchar" in _character(character) else 6.6


def wrapped(text: str, most: float) -> list[str]:
    """Return the text as lines of at most this width. A line ends after a space or a sign, if one is near."""
    if width(text) <= most:
        return [text]
    lines = [""]
    for word in re.findall(r"[^ _=/,]*[ _=/,]?", " ".join(text.split())):
        for piece in [word] if width(word) <= most else word:
            if width(lines[-1] + piece.rstrip()) > most:
                lines.append("")
            lines[-1] += piece
    return [line.strip() for line in lines if line.strip()] or [""]
