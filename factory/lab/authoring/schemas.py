"""JSON Schemas of the files that people write, for editors."""

from typing import Any

from pydantic import BaseModel

from factory.lab.scenario import ScenarioFile
from factory.minds.simulated.bank import BankFile
from factory.minds.simulated.profile import Profile
from factory.settings import Settings

MODELS: dict[str, type[BaseModel]] = {"scenario": ScenarioFile, "bank": BankFile, "profile": Profile}


def schema_of(kind: str) -> dict[str, Any]:
    schema = MODELS[kind].model_json_schema()
    if kind == "scenario":
        schema["properties"]["settings"] |= {"properties": Settings.model_json_schema()["properties"]}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
