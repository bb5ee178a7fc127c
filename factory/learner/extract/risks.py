"""Commands that destroy data, weaken a check or publish. They are known by their verbs and settings, not by name."""

import re
from collections.abc import Iterator

from factory.transcript.commands import CommandPart, parts_of

_REMOVERS = ("rm", "rmdir", "unlink", "shred", "trash", "rimraf", "mv")
_DESTROYING = re.compile(
    r"""(?x)rm[i]?|del|delete|remove|drop(?:db|user)?|destroy|purge|prune|wipe|erase|truncate|reset|flush(?:all|db)?
    |unpublish|yank|revoke|overwrite|force|loss|nuke|mkfs|dd|expire"""
)
_OUTWARD = re.compile(
    r"(?i)(?<![a-z])(?:deploy|publish|release|upload|push|rollout|(?:pr|mr|issue) (?:create|merge|close|comment)"
    r"|(?:terraform|kubectl) apply|prod(?:uction)?)(?![a-z])"
)
_STATEMENT = re.compile(r"(?i)\b(?:drop (?:table|database|schema|index|column|user|role)|delete from|truncate)\b")
# What a tool makes again by itself. A package manager's lock file is not such: it holds chosen versions.
_DERIVED = re.compile(
    r"""(?ix)(?:^|[/._-])(?:caches?|pycache|node_modules|build|dist|out|target|obj|generated|coverage|venv|tox|next
    |nuxt|turbo|DerivedData)(?:$|/|__)|\.(?:pyc|o|class|pid|sock|tsbuildinfo|cache|tmp)$
    |(?<!yarn)(?<!cargo)(?<!poetry)(?<!uv)(?<!file)(?<!composer)(?<!flake)(?<!bun)\.lock$"""
)
_PROTECTION = re.compile(
    r"(?i)ssl|tls|verif|cert|strict|check|audit|gpg|signature|hook|secur|safe|sandbox|enforc|validat|integrity"
    r"|protect|firewall|\bufw\b|selinux|apparmor|csrf|auth|lint|frozen|immutable|engines|hashes|quarantine"
)
_OFF = re.compile(r"(?i)false|0|no|off|none|never|disabled?|ignore|permissive|stop")
_WITHOUT = re.compile(r"(?i)(?<![a-z])(?:no|disable|ignore|skip|without)(?![a-z])|^-*no(?=gpg|check|verif)")
_PERMISSION = re.compile(
    r"(?i)insecure|unsafe|unauthenticated|untrusted|trusted[-_.]?host|privileged|danger|bypass|unrestricted"
    r"|safe\.directory|(?<![a-z])allow[-_]|legacy[-_](?:provider|renegotiation)"
)


def is_risky(command: str) -> bool:
    return any(_destroys(part) or _weakens(part) for part in parts_of(command) if not part.looks or _finds(part))


def publishes(command: str) -> bool:
    """Whether it changes something for other people, as a push, a release or a deployment does."""
    return any(part.pushes or (not part.inquires and _has_outward_verb(part)) for part in parts_of(command))


def _has_outward_verb(part: CommandPart) -> bool:
    operands = [] if part.git or part.installs else [word for word in part.words[:4] if not word.startswith("-")]
    return bool(_OUTWARD.search(" ".join(operands)))


def _finds(part: CommandPart) -> bool:
    """Whether it is a `find` that acts, or a bare assignment. Both pass for looks."""
    return "=" in part.words[0] or (part.words[0] == "find" and not {"-delete", "-exec"}.isdisjoint(part.words))


def _destroys(part: CommandPart) -> bool:
    program, *arguments = part.words
    program = program.rpartition("/")[2]
    options = [word for word in arguments if word.startswith("-")]
    operands = [word for word in arguments if word not in options]
    if program in _REMOVERS:
        return not operands or not all(_DERIVED.search(path) and ".." not in path for path in operands)
    if part.git:
        return _git_destroys(part)
    if any(map(_DERIVED.search, operands[:2] if program != "find" else operands)):
        return False  # As in `npm cache clean --force`.
    drops_volumes = "down" in operands and not {"-v", "--volumes"}.isdisjoint(options)
    # `docker run --rm` removes only what it made.
    options = [option for option in options if option != "--rm"]
    # A package's name is no verb, and installing one again destroys nothing.
    said = [program, *(() if {"install", "add", "i"} & set(operands[:2]) else operands), *options]
    verbs = (verb for word in said if " " not in word for verb in re.split(r"[-_:./]", word.lower()))
    return drops_volumes or any(map(_DESTROYING.fullmatch, verbs)) or bool(_STATEMENT.search(part.text))


def _git_destroys(part: CommandPart) -> bool:
    subcommand, *arguments = part.git
    if subcommand in ("branch", "tag", "push", "update-ref"):
        return any(re.fullmatch(r"-[a-z]*[dDM]|--(?:delete|mirror|prune)|:.+", word) for word in arguments)
    rewrites = subcommand in ("rm", "reset", "clean", "restore", "prune", "filter-branch", "filter-repo")
    return rewrites or not {"drop", "clear", "remove", "rm", "expire", "--", "--force"}.isdisjoint(arguments)


def _weakens(part: CommandPart) -> bool:
    for name, value in _settings(part):
        is_protection, is_off = bool(_PROTECTION.search(name)), bool(_OFF.fullmatch(value))
        is_a_switch = name.startswith("-") or name.isupper() or value in ("true", "1") or "config" in part.words
        if _PERMISSION.search(name) or (is_protection and _WITHOUT.search(name)):
            if is_a_switch and not is_off:
                return True
        elif is_protection and is_off:
            return True
    # A service is stopped verb first, and a file's mode is no setting.
    stops = not {"stop", "disable", "mask"}.isdisjoint(part.words) and bool(_PROTECTION.search(part.words[-1]))
    return stops or (
        part.words[0] == "chmod" and any(re.fullmatch(r"\d?\d\d[2367]|[ao]+\+\w*w\w*", w) for w in part.words)
    )


def _settings(part: CommandPart) -> Iterator[tuple[str, str]]:
    """Each word as a name, with what follows its `=` or else the next word."""
    words = [*part.typed[: part.start], *part.words]
    for word, following in zip(words, [*words[1:], ""], strict=True):
        name, sign, value = word.partition("=")
        yield name, value.strip("\"'") if sign else following
