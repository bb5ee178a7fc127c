"""JSON Schemas of the files that people write, for editors."""

from typing import Any

from pydantic import BaseModel

from factory.experiments.plan.spec import ExperimentFile, Setup
from factory.profile import Profile
from factory.scenario.bank import BankFile
from factory.scenario.tables import ScenarioFile
from factory.settings import Settings

MODELS: dict[str, type[BaseModel]] = {
    "scenario": ScenarioFile,
    "bank": BankFile,
    "profile": Profile,
    "experiment": ExperimentFile,
}


def schema_of(kind: str) -> dict[str, Any]:
    schema = MODELS[kind].model_json_schema()
    if kind == "scenario":
        _describe_settings(schema, Settings)
    elif kind == "experiment":
        _describe_settings(schema, Settings, Setup)
        _describe_factors(schema["properties"])
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _describe_settings(schema: dict[str, Any], *models: type[BaseModel]) -> None:
    """Adds the settings to a schema. To a file's model they are a free table, checked only once merged."""
    keys: dict[str, Any] = {}
    for model in models:
        part = model.model_json_schema()
        keys |= part["properties"]
        schema["$defs"] |= part.get("$defs", {})
    schema["properties"]["settings"]["properties"] = keys


def _describe_factors(properties: dict[str, Any]) -> None:
    settings = properties["settings"]["properties"]
    del settings["seed"]
    values = {"type": "array", "minItems": 1}
    # TOML reads `shapes.lead = [...]` as a table that holds a list.
    table = {"type": "object", "additionalProperties": {"anyOf": [{"$ref": "#/properties/settings"}, values]}}
    properties["factors"]["additionalProperties"] = {"anyOf": [values, table]}
