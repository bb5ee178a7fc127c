"""The clock, mail, repositories, shell, model slots and event log. All but the clock are real."""
