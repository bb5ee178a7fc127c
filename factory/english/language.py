"""Whether what somebody wrote is English, the only language whose instructions are understood."""

import re
from collections.abc import Iterable

# Those that other languages written in Latin letters do not share.
_ENGLISH = re.compile(
    r"(?i)\b(?:the|and|to|is|it|you|we|this|that|for|with|not|of|can|please|should|what|why|how|i|let's"
    r"|always|never|when|before|after|add|use|run|make|fix|all|from|are|be|if|by|than|through|without|which)\b"
)
_OTHER_SCRIPT = re.compile(r"[^\W\d_a-zA-Z\u00c0-\u024f]")
# A shorter sentence may well be English with none of those words.
_MIN_WORDS = 6


def is_mostly_foreign(sentences: Iterable[str]) -> bool:
    balance = 0
    for sentence in sentences:
        if len(_OTHER_SCRIPT.findall(sentence)) >= _MIN_WORDS:
            balance += 1
        elif _ENGLISH.search(sentence):
            balance -= 1
        else:
            balance += sum(word.strip(".,!?").isalpha() for word in sentence.split()) >= _MIN_WORDS
    return balance > 0
