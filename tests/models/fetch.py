"""Gets the real parts that the `models` tests need, once for all checkouts on this machine."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

LLAMA_CPP_PYTHON_VERSION = "0.3.38"
# The last release of Pi under its old name, and the current one, each on the oldest Node that it supports.
PI_RELEASES = {"0.73.1": ("@mariozechner", 20), "1.11.0": ("@earendil-works", 22)}

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "factory-sim"
GGUF = CACHE / "smollm2-135m-instruct-q8_0.gguf"
LLAMA_SERVER = CACHE / "llama.cpp" / "bin" / "llama-server"
WHEELS = CACHE / "wheels" / sys.implementation.cache_tag


def pi_folder(release):
    return CACHE / f"pi-{release}" / "node_modules" / ".bin"


def node_folder(release):
    """Where the Node for a release of Pi is."""
    return CACHE / f"node-{PI_RELEASES[release][1]}" / "bin"


def path_with(*folders):
    return os.pathsep.join([*map(str, folders), os.environ["PATH"]])


def fetch_all():
    CACHE.mkdir(parents=True, exist_ok=True)
    for release, (_, node) in PI_RELEASES.items():
        if not (node_folder(release) / "node").exists():
            _from_conda_forge(f"nodejs={node}", node_folder(release).parent)
    # npm mostly waits for its registry, and the rest mostly computes.
    with ThreadPoolExecutor() as pool:
        installs = pool.map(_fetch_pi, PI_RELEASES)
        _fetch_llama()
        list(installs)


def _fetch_pi(release):
    if not (pi_folder(release) / "pi").exists():
        package = f"{PI_RELEASES[release][0]}/pi-coding-agent@{release}"
        flags = "--prefix", pi_folder(release).parents[1], "--ignore-scripts", "--no-audit", "--no-fund"
        _run("env", f"PATH={path_with(node_folder(release))}", "npm", "install", *flags, package)


def _fetch_llama():
    if not GGUF.exists():
        from huggingface_hub import snapshot_download

        from tests.models.to_gguf import convert

        files = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
        source = snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=files)
        convert(Path(source), GGUF.with_suffix(".partial"))
        GGUF.with_suffix(".partial").replace(GGUF)
    if not LLAMA_SERVER.exists():
        _from_conda_forge("llama.cpp=*=cpu*", LLAMA_SERVER.parents[1])
    if not wheel():
        print("Compiling llama-cpp-python. This takes several minutes, once.", file=sys.stderr)
        package = f"llama-cpp-python=={LLAMA_CPP_PYTHON_VERSION}"
        # The multimodal library is a large part of the build, and nothing here uses it.
        os.environ.setdefault("CMAKE_ARGS", "-DLLAVA_BUILD=OFF")
        _run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", WHEELS, package)


def wheel():
    return next(WHEELS.glob(f"llama_cpp_python-{LLAMA_CPP_PYTHON_VERSION}-*.whl"), None)


def _from_conda_forge(package, folder):
    _run("micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", package)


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
