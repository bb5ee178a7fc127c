"""The optional parts of the distribution, and how to add one to this installation."""

import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

# By extra, a module that it brings.
_MODULES = {
    "anthropic": "anthropic",
    "cluster": "distributed",
    "embeddings": "onnxruntime",
    "llama": "llama_cpp",
    "openai": "openai",
}
# The file that each of these tools leaves in an environment that it manages.
_TOOLS = {"uv-receipt.toml": "uv tool install --force", "pipx_metadata.json": "pipx install --force"}


def is_installed(extra: str) -> bool:
    return find_spec(_MODULES[extra]) is not None


def how_to_install(extra: str) -> str:
    return f"in factory's source folder, run {_command_for(extra)}"


def _command_for(extra: str) -> str:
    for file, command in _TOOLS.items():
        if Path(sys.prefix, file).exists():
            # The environment may be made anew, and would lose the extras that it has.
            return f"{command} '.[{','.join(name for name in _MODULES if name == extra or is_installed(name))}]'"
    python = shlex.quote(sys.executable)
    return (
        f"{python} -m pip install '.[{extra}]'"
        if find_spec("pip")
        else f"uv pip install '.[{extra}]' --python {python}"
    )
