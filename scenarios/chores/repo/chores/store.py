"""The data lives in one JSON file."""

import datetime
import json
import os


def path():
    return os.environ.get("CHORES_FILE", "chores.json")


def load():
    data = {"chores": []}
    if os.path.exists(path()):
        with open(path()) as file:
            data.update(json.load(file))
    return data


def save(data):
    with open(path(), "w") as file:
        json.dump(data, file, indent=2)


def today():
    text = os.environ.get("CHORES_TODAY")
    return datetime.date.fromisoformat(text) if text else datetime.date.today()
