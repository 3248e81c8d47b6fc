"""Headers and keywords, as people vary them."""

import re

_SEPARATORS = re.compile(r"[\s_-]+")
_CHARACTER = re.compile(r"([\s_-]*)([^\s_-]|$)")


def plain(name: object) -> str:
    """Return a header or keyword without the case, spaces and separators that people vary."""
    return _SEPARATORS.sub("", str(name)).casefold()


def same_name(one: str, other: str) -> bool:
    """Return whether two names differ only in case and in separators that carry no meaning.

    `Bus-Volt` is `bus_volt`, and `ch-1` is `ch_1`. But `V-12` is not `V12`, `X-` is not `X`, and `T1_2` is not `T12`.
    """
    if plain(one) != plain(other):
        return False
    previous = ""
    for (gap, character), (other_gap, _) in zip(_CHARACTER.findall(one), _CHARACTER.findall(other)):
        if previous.isdigit() and character.isdigit() and bool(gap) != bool(other_gap):
            return False
        if ("-" in gap) != ("-" in other_gap):
            is_at_an_end = not previous or not character
            replaces_a_separator = "-" in (gap, other_gap) and "" not in (gap, other_gap)
            if is_at_an_end or (character.isdigit() and not replaces_a_separator):
                return False
        previous = character
    return True
