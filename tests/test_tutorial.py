import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support import needs_sandbox


@needs_sandbox
def test_the_tutorial_runs_as_it_is_written(tmp_path):
    page = (Path(__file__).parents[1] / "docs/tutorial.md").read_text()
    script = "\n".join(re.findall(r"(?s)```sh\n(.*?)```", page))
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    result = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert any("touch permit.txt" in skill.read_text() for skill in (tmp_path / "first/memory").rglob("SKILL.md"))
    assert (tmp_path / "comparison/results.csv").read_text().count("twice.py:Twice") >= 3
