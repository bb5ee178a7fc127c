"""The words with which a speaker leads up to a sentence, and which say nothing once it stands alone."""

import re

# The second group can also start a sentence in earnest: "no debug logs", "OK buttons go right".
_LEAD = re.compile(
    r"""(?ix)(?:(?:oh|ah|um+|hm+|ugh|hey|yeah|yep|nope|and|but|so|also|pls|plz|please
    |btw|fyi|actually|by\ the\ way)[,:!.]*\ +
    |(?:no|yes|ok|okay|well|wait|sorry|thanks|right|again)
    (?:[,:!.]+|\ -|(?=\ (?:so|and|also|please|pls|always|never)\b))\ +)+"""
)


def without_filler(sentence: str) -> str:
    """A lone "please" stays, since it reads as well in a rule as in talk."""
    lead = _LEAD.match(sentence)
    if not lead or lead[0].lower() == "please ":
        return sentence
    rest = sentence[lead.end() :]
    is_a_plain_word = re.match(r"[a-z']+[ ,]", rest)
    return rest[0].upper() + rest[1:] if sentence[0].isupper() and is_a_plain_word else rest or sentence
