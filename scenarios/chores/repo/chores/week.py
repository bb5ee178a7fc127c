"""The week starts on Monday."""

DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
