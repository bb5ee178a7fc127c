"""The clock, mail, repositories, shell, model slots and event log. All but the clock are real."""

from factory.world.certificates import import_pygit2_if_it_would_fail

import_pygit2_if_it_would_fail()
