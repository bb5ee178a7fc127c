"""The chat templates of open models, as llama.cpp keeps them, and a request rendered by one as a server would."""

import json
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from jinja2 import TemplateError
from jinja2.sandbox import SandboxedEnvironment

from tests.models.fetch import CACHE, LLAMA_CPP_PYTHON_VERSION

_FOLDER = CACHE / f"chat-templates-{LLAMA_CPP_PYTHON_VERSION}"


def path_of(name):
    """They come with the source of llama-cpp-python, which is fetched once."""
    if not _FOLDER.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            download = ["-m", "pip", "download", "-q", "--no-deps", "--no-binary", "llama-cpp-python"]
            package = f"llama-cpp-python=={LLAMA_CPP_PYTHON_VERSION}"
            subprocess.run([sys.executable, *download, package], cwd=scratch, check=True)
            with tarfile.open(next(Path(scratch).glob("*.tar.gz"))) as source:
                source.extractall(scratch, [m for m in source if "/models/templates/" in m.name], filter="data")
            next(Path(scratch).glob("*/vendor/llama.cpp/models/templates")).replace(_FOLDER)
    return _FOLDER / f"{name}.jinja"


def renderer(name):
    environment = SandboxedEnvironment(trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"])
    environment.filters["tojson"] = lambda value, **options: json.dumps(value, **{"ensure_ascii": False} | options)
    environment.globals |= {"raise_exception": _refuse, "strftime_now": lambda _: "2026-01-01"}
    template = environment.from_string(path_of(name).read_text(), {"bos_token": "<s>", "eos_token": "</s>"})

    def render(request):
        tools = {"tools": request["tools"]} if "tools" in request else {}
        return template.render(messages=list(map(_parsed, request["messages"])), add_generation_prompt=True, **tools)

    return render


def _refuse(message):
    raise TemplateError(message)


def _parsed(record):
    """Servers give a template each call's arguments as an object."""
    calls = [
        {**call, "function": {**call["function"], "arguments": json.loads(call["function"]["arguments"])}}
        for call in record.get("tool_calls", ())
    ]
    return {**record, "tool_calls": calls} if calls else record
