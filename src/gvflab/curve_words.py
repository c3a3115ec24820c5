"""The curves that a description such as ``sticky/stickiness=0.5`` names.

A description is one word, or several joined by slashes. A word is a named condition, a policy,
a cumulant, a control, an encoder or a swept value. A word may itself hold slashes, as a path does.
"""

import re
import shlex
from collections.abc import Collection, Iterable, Sequence
from difflib import SequenceMatcher
from itertools import product
from pathlib import PurePath
from typing import NamedTuple

from gvflab.curve_id import AND, CurveId
from gvflab.errors import UserError

SEPARATOR = re.compile(f"/|{AND}")
NUMBER = re.compile(r"(?<![\w.])[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?(?![\w.])")
ALIKE = 0.6
"""The share of their letters that two words have in common if one is a slip for the other."""
SHARED_UNLESS_GIVEN = ("policy", "cumulant")
"""If one side of a pair names one of these and the other does not, the other takes the same."""


class Word(NamedTuple):
    kind: str
    """What it says of a curve: its policy, cumulant, control or encoder, or a swept setting."""
    text: str
    is_named: bool = False
    """Whether it is a named condition, which stands in the place of a policy."""


Description = dict[str, Word]
"""Words by their kind."""


def matching(text: str, curves: Collection[CurveId]) -> list[CurveId]:
    """The curves that have every word of the text. It is an error if none has."""
    return _fitting(_parse(text, curves), curves)


def pairs(first: str, second: str, curves: Collection[CurveId]) -> list[tuple[CurveId, CurveId]]:
    """Each curve that `first` names, with each that `second` names and that is otherwise alike."""
    asked = _parse(first, curves), _parse(second, curves)
    sides = [{curve: _describe(curve) for curve in _fitting(each, curves)} for each in asked]
    return [
        (a, b)
        for a, b in product(*sides)
        if a != b and a.environment == b.environment and _alike(sides[0][a], sides[1][b], *asked)
    ]


def _describe(curve: CurveId) -> Description:
    if curve.named:
        words = [Word("policy", curve.named, is_named=True)]
    else:
        words = [Word(kind, name) for kind, name in curve.parts.items()]
    for setting, value in curve.swept_values.items():
        words.append(Word(f"sweep.{setting}", f"{setting}={value}"))
    return {word.kind: word for word in words}


def _fitting(asked: Description, curves: Iterable[CurveId]) -> list[CurveId]:
    return [curve for curve in curves if asked.items() <= _describe(curve).items()]


def _alike(a: Description, b: Description, first: Description, second: Description) -> bool:
    """Whether a and b agree in all that was not asked for. A baseline goes with any cumulant."""
    for kind in {*a, *b} - (first.keys() & second.keys()):
        one_lacks_it = kind not in a or kind not in b
        asked = kind in first or kind in second
        if asked and kind not in SHARED_UNLESS_GIVEN:
            if not one_lacks_it:
                return False
        elif a.get(kind) != b.get(kind) and not (kind == "cumulant" and one_lacks_it):
            return False
    return True


def _parse(text: str, curves: Collection[CurveId]) -> Description:
    """A word means the named condition of that name, unless the other words then fit no curve."""
    found = dict.fromkeys(word for curve in curves for word in _describe(curve).values())
    known = sorted(found, key=lambda word: not word.is_named)
    meanings = []
    rest = text
    while rest:
        words, rest = _first_word(rest, known)
        meanings.append(words)
    for reading in product(*meanings):
        asked = {word.kind: word for word in reading}
        if asked and len(asked) == len(reading) and _fitting(asked, curves):
            return asked
    _, remedy = _nearest([text], [curve.condition for curve in curves])
    raise UserError(f"No curve is {shlex.quote(text)}; {remedy}")


def _first_word(text: str, known: Sequence[Word]) -> tuple[list[Word], str]:
    """The meanings of the longest known word that starts the text, and the text after it."""
    splits = [(text[: each.start()], text[each.end() :]) for each in SEPARATOR.finditer(text)]
    splits.append((text, ""))
    ended_by_quote = [(typed, rest) for typed, rest in splits if typed.endswith('"')]
    for typed, rest in [*ended_by_quote, *reversed(splits)]:
        if words := _meanings(typed, known):
            return words, rest
    for typed, rest in splits:
        is_file = typed.endswith(".py") and "=" not in typed.removeprefix("encoder=")
        if is_file and (words := _meanings(PurePath(typed).stem, known)):
            return words, rest
    typed, remedy = _nearest([typed for typed, _ in splits], [word.text for word in known])
    raise UserError(f"No curve has {typed}; {remedy}")


def _meanings(typed: str, known: Sequence[Word]) -> list[Word]:
    """The known words that are spelled most like this one."""
    for spell in str, _unquoted, _loosely:
        wanted = spell(typed.removeprefix("encoder="))
        words = [word for word in known if spell(word.text) == wanted]
        if len(texts := dict.fromkeys(shlex.quote(word.text) for word in words)) > 1:
            raise UserError(f"{typed} could be {' or '.join(texts)}; give one of those.")
        if words:
            return words
    return []


def _unquoted(text: str) -> str:
    return re.sub(r"""['"]""", "", text)


def _loosely(text: str) -> str:
    """One spelling for a name in any case, and for a value in JSON or YAML: 1e-1 is 0.1."""
    name, equals, value = _unquoted(text).lower().partition("=")
    value = NUMBER.sub(lambda number: str(float(number[0])), value)
    value = re.sub(r"\bnone\b", "null", value).replace(" ", "")
    return re.sub("[- ]", "_", name.strip() + equals + value)


def _nearest(guesses: Sequence[str], known: Sequence[str]) -> tuple[str, str]:
    """Of some guesses at what was meant as one word, the likeliest, with its remedy.

    The remedy is quoted, so that it can be pasted into a shell.
    """

    def likeness(pair: tuple[str, str]) -> float:
        return SequenceMatcher(a=_loosely(pair[0]), b=_loosely(pair[1])).ratio()

    if not known:
        return guesses[0], "the study has no curves"
    typed, meant = max(product(guesses, known), key=likeness)
    if likeness((typed, meant)) >= ALIKE:
        return typed, f"did you mean {shlex.quote(meant)}?"
    return guesses[0], f"choose from {', '.join(map(shlex.quote, dict.fromkeys(known)))}"
