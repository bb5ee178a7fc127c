"""Where the bundled data lives: inside the package in a wheel, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent

SCENARIOS = _ROOT / "scenarios"
EXPERIMENTS = SCENARIOS / "experiments"
AGENTS = _ROOT / "agents"
PROFILES = AGENTS / "profiles"
