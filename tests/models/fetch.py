"""Gets the real parts that the `models` tests need, once for all checkouts on this machine."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

LLAMA_CPP_PYTHON_VERSION = "0.3.38"
# The last release of Pi that runs on Node 20.
PI_VERSION = "0.73.1"

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "factory-sim"
GGUF = CACHE / "smollm2-135m-instruct-q8_0.gguf"
LLAMA_SERVER = CACHE / "llama.cpp" / "bin" / "llama-server"
PI = CACHE / f"pi-{PI_VERSION}" / "node_modules" / ".bin" / "pi"
WHEELS = CACHE / "wheels" / sys.implementation.cache_tag


def fetch_all():
    CACHE.mkdir(parents=True, exist_ok=True)
    if not GGUF.exists():
        from huggingface_hub import snapshot_download

        from tests.models.to_gguf import convert

        files = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
        source = snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=files)
        convert(Path(source), GGUF.with_suffix(".partial"))
        GGUF.with_suffix(".partial").replace(GGUF)
    if not LLAMA_SERVER.exists():
        _run(
            "micromamba",
            "create",
            "-qy",
            "-p",
            LLAMA_SERVER.parents[1],
            "-c",
            "conda-forge",
            "llama.cpp=*=cpu*",
        )
    if not PI.exists():
        package = f"@mariozechner/pi-coding-agent@{PI_VERSION}"
        _run(
            "npm",
            "install",
            "--prefix",
            PI.parents[2],
            "--ignore-scripts",
            "--no-audit",
            "--no-fund",
            package,
        )
    if not wheel():
        print("Compiling llama-cpp-python. This takes several minutes, once.", file=sys.stderr)
        package = f"llama-cpp-python=={LLAMA_CPP_PYTHON_VERSION}"
        # The multimodal library is a large part of the build, and nothing here uses it.
        os.environ.setdefault("CMAKE_ARGS", "-DLLAVA_BUILD=OFF")
        _run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", WHEELS, package)


def wheel():
    return next(WHEELS.glob(f"llama_cpp_python-{LLAMA_CPP_PYTHON_VERSION}-*.whl"), None)


def _run(program, *arguments):
    if not shutil.which(program):
        sys.exit(f"{program} is needed to fetch the real parts, and is not on PATH; see docs/models.md")
    if subprocess.run([program, *arguments]).returncode:
        sys.exit(f"failed: {program} {' '.join(map(str, arguments))}")


if __name__ == "__main__":
    if "--wheel" in sys.argv:
        print(wheel())
    else:
        fetch_all()
