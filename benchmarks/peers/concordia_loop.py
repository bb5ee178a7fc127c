"""Concordia: one agent with its no-op model acts, and observes a small file. Prints seconds for each turn.

It has no tools, and this is its cheapest form: no game master, a list for memory, and its log kept in memory.
"""

import sys
import time
from pathlib import Path

from concordia.agents.entity_agent_with_logging import EntityAgentWithLogging
from concordia.components.agent import concat_act_component, memory, observation
from concordia.language_model.no_language_model import NoLanguageModel


def seconds_for(turns):
    components = {
        memory.DEFAULT_MEMORY_COMPONENT_KEY: memory.ListMemory([]),
        "to memory": observation.ObservationToMemory(),
        observation.DEFAULT_OBSERVATION_COMPONENT_KEY: observation.LastNObservations(history_length=turns),
    }
    agent = EntityAgentWithLogging("lead", concat_act_component.ConcatActComponent(NoLanguageModel()), None, components)
    started = time.perf_counter()
    for _ in range(turns):
        agent.act()
        agent.observe(Path(__file__).read_text()[:100])
    return time.perf_counter() - started


turns = int(sys.argv[1])
print(min(seconds_for(turns) for _ in range(3)) / turns)
