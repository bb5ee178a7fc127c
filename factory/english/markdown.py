"""The rules in a Markdown file, each as a text that can stand alone."""

import re
from collections.abc import Iterator

from factory.english.clauses import clauses_in, is_negative
from factory.english.rules import sentences_in

_BULLET = re.compile(r"(\s*)(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\] +)?")
_FENCE = re.compile(r"(?ms)\s*^[ \t]*(```|~~~)[^\n]*\n(.*?)(?:^[ \t]*\1[ \t]*$|\Z)")
_SETS_THE_SCENE = re.compile(r"(?:\$ )?(?:(?:cd|pushd|export|source|\.|set|for|while|if) |\w+=\S*$)")
_OCCASION = re.compile(r"(?i)(?:before|after|when|whenever|if|always)\b")
_FORBIDS = re.compile(r"(?i)\b(?:don'?ts|don['\u2019]ts|anti-?patterns|mistakes|pitfalls|bad)\b")


def rules_in(markdown: str) -> list[str]:
    """Each bullet or paragraph, on one line. It starts with any heading or lead-in that bears on its meaning."""
    text = _FENCE.sub(_inline, re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", markdown))
    blocks, rules = list(_blocks(text)), []
    heading, lead_in, lead_depth = "", "", -1
    for (depth, block), (next_depth, _) in zip(blocks, [*blocks[1:], (-1, "")], strict=False):
        if depth <= lead_depth:
            lead_in, lead_depth = "", -1
        if block.startswith("#"):
            heading = block.strip("# ")
        elif block.rstrip("*_").endswith(":") and next_depth > depth:
            lead_in, lead_depth = block, depth
        else:
            rules.append(_under(lead_in.strip("*_: ") or heading, block))
    return rules


def prose_in(markdown: str) -> list[str]:
    """The sentences, whole however their lines are wrapped."""
    return [sentence for rule in rules_in(markdown) for sentence in sentences_in(rule)]


def _inline(fence: re.Match[str]) -> str:
    """A block's commands, each in backticks. Lines that depend on one another become one command."""
    block = re.sub(r"[ \t]*(?:\\|(?<=\|)|(?<=&&))[ \t]*\n\s*", " ", fence[2])
    lines = [line for line in map(str.strip, block.split("\n")) if line and not line.startswith("#")]
    if any(map(_SETS_THE_SCENE.match, lines)):
        bare = (re.sub(r"^\$ | +#[^'\"]*$", "", line) for line in lines)
        lines = [re.sub(r"(?<![\w./-])(do|then|else)\n", r"\1 ", "\n".join(bare)).replace("\n", "; ")]
    # A here-document does not fit on one line.
    return "" if "<<" in block else "".join(f" `{line}`" for line in lines if "`" not in line)


def _blocks(text: str) -> Iterator[tuple[int, str]]:
    """Headings, paragraphs and bullets. A bullet's depth is its indentation, and that of the others is -1."""
    depth, block = -1, ""
    for line in [*text.split("\n"), ""]:
        bullet, words = _BULLET.match(line), " ".join(line.split())
        # Prompts have no blank lines, so a paragraph also ends where a sentence and a line do.
        is_over = block.startswith("#") or (block.endswith((".", "!", "?", "]")) and not line[:1].isspace())
        if block and (bullet or not words or words.startswith("#") or is_over):
            yield depth, block
            block = ""
        if bullet:
            depth, block = len(bullet[1]), " ".join(line[bullet.end() :].split())
        elif re.search(r"\w", words):
            depth, block = (depth, f"{block} {words}") if block else (-1, words)


def _under(title: str, rule: str) -> str:
    is_eased = any(clause.eases for clause in clauses_in(title))
    if not is_eased and (_FORBIDS.search(title) or is_negative(title.lower().replace("n't", " not"))):
        if re.search(r"(?i)\bdo'?s\b", title):
            return rule
        is_a_ban = re.match(r"(?i)\W*(?:never|no|do ?n['\u2019o]?t|avoid|always)\b", rule)
        return rule if is_a_ban else f"Never {rule[0].lower()}{rule[1:]}"
    return f"{title}: {rule}" if is_eased or _OCCASION.match(title) else rule
