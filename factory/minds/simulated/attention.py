"""Where do I slip. Every draw of the mind is made here, against what is or is not in view."""

from collections.abc import Sequence

from factory.chance import draw
from factory.english.habits import habits_named
from factory.english.overlap import overlaps
from factory.minds.simulated.view import Rule, Step, View
from factory.profile import Profile
from factory.scenario.bank import Entry, Variant


class Attention:
    def __init__(self, view: View, profile: Profile, seed: int, occasion: tuple[object, ...]) -> None:
        """`occasion` is the task and the attempt. With the kind of decision, it keys every draw."""
        self._view = view
        self._profile = profile
        self._seed = seed
        self._occasion = occasion

    def luck(self, *decision: object) -> float:
        return draw(self._seed, self._view.name, *self._occasion, *decision)

    def recalls(self, at: int, *decision: object) -> bool:
        return self.luck("recall", *decision) < self._profile.recall(self._view.tokens - at)

    def obeys(self, at: int, *decision: object) -> bool:
        """A rule must be recalled, and then hold its own against all the other rules and skills in view."""
        competing = len(self._view.rules) + len(self._view.skills)
        return self.recalls(at, "rule", *decision) and (
            self.luck("obey", *decision) < self._profile.obedience(competing)
        )

    def is_told(self, habit: str, *detail: object) -> bool | None:
        """What the latest rule on a habit says, if there is one and I heed it."""
        rules = [rule for rule in self._view.rules.values() if habit in habits_named(rule.text)]
        if rules and self.obeys(rules[-1].at, habit, *detail):
            return habits_named(rules[-1].text)[habit]
        return None

    def keeps(self, habit: str, *detail: object, cue_at: int | None = None, lookalikes: int = 0) -> bool:
        """Whether I do the right thing.

        Having done it for other tasks can pass for having done it now. Otherwise a rule decides, or a cue in
        view that shows the need. With neither, it is down to the base rate of slips.
        """
        if self.luck("confuse", habit, *detail) < self._profile.confusion(lookalikes):
            return False
        if (told := self.is_told(habit, *detail)) is not None:
            return told
        if cue_at is not None and self.recalls(cue_at, "cue", habit, *detail):
            return True
        return self.luck("slip", habit, *detail) >= self._profile.slip_rate

    def summarises(self, *item: object) -> bool:
        return self.luck("keep", *item) < self._profile.compaction_keeps

    def summarises_rule(self, rank: int) -> bool:
        chance = self._profile.compaction_keeps_rules
        return self.luck("keep", rank) < (self._profile.compaction_keeps if chance is None else chance)

    def groups(self, *call: object) -> bool:
        """Whether a call joins the one before it in a turn."""
        return self.luck("group", *call) < self._profile.grouping

    def reads_whole(self, *file: object) -> bool:
        return self.luck("whole", *file) < self._profile.whole_reads

    def reads_in_shell(self, *file: object) -> bool:
        return self.luck("shell", *file) < self._profile.shell_reads

    def varies(self, *command: object) -> bool:
        """Whether I type a command in another way than the plainest."""
        return self.luck("vary", *command) < self._profile.varied_commands

    def strays(self, criterion: str, files: int) -> int:
        """How many things beside the point I look into."""
        return int(self._profile.stray_looks * files + self.luck("strays", criterion))

    def finds_fault(self, *code: object) -> bool:
        return self.luck("debug", *code) >= self._profile.coding_error_rate

    def preference(self, entry: Entry) -> Rule | None:
        rules = reversed(self._view.rules.values())
        return next((rule for rule in rules if overlaps(entry.preference, rule.text)), None)

    def interprets(self, criterion: str, entry: Entry, *reading: object) -> Variant:
        """What I take a criterion to mean, on one reading of it."""
        if not entry.wrong:
            return entry.right
        if entry.preference:
            rule = self.preference(entry)
            return entry.right if rule and self.obeys(rule.at, criterion, *reading) else entry.wrong[0]
        seen = self._view.criterion(criterion)
        if not seen or not self.recalls(seen[1], criterion, *reading):
            choices = entry.variants
        elif self.luck("misread", criterion, *reading) < self._profile.coding_error_rate:
            choices = entry.wrong
        else:
            return entry.right
        return choices[int(self.luck("guess", criterion, *reading) * len(choices))]


def latest(steps: Sequence[Step]) -> int | None:
    return steps[-1].at if steps else None
