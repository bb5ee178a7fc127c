"""Inspect AI: its mock model calls a tool that reads a small file, with the log on. Prints seconds for each turn."""

import sys
import tempfile
import time
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import tool


@tool
def read():
    async def execute(path: str):
        """Read a text file.

        Args:
            path: The file.
        """
        return Path(path).read_text()[:100]

    return execute


def seconds_for(turns):
    outputs = [ModelOutput.for_tool_call("mockllm/model", "read", {"path": __file__}) for _ in range(turns)]
    outputs.append(ModelOutput.from_content("mockllm/model", "Done."))
    for output in outputs:
        output.usage = ModelUsage()  # or it would download a tokenizer to count with
    task = Task(dataset=[Sample(input="Go.")], solver=[use_tools(read()), generate()])
    with tempfile.TemporaryDirectory() as logs:
        started = time.perf_counter()
        (log,) = eval(task, model=get_model("mockllm/model", custom_outputs=outputs), log_dir=logs, display="none")
        seconds = time.perf_counter() - started
        assert len(log.samples[0].messages) == 2 * turns + 2
    return seconds


turns = int(sys.argv[1])
seconds_for(1)
print((min(seconds_for(turns + 1) for _ in range(3)) - seconds_for(1)) / turns)
