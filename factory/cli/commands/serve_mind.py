"""`factory serve-mind`: the simulated mind as an OpenAI-compatible model."""

import argparse
from contextlib import suppress

from factory.cli.terminal.output import say
from factory.minds.openai.server import MindServer
from factory.minds.simulated.mind import SimulatedMind
from factory.profile import load_profile
from factory.scenario.scenario import load_scenario


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scenario", help="the scenario whose code the mind knows how to write")
    parser.add_argument("--port", type=int, default=8080, metavar="N", help="0 takes a free one; default 8080")
    parser.add_argument("--host", default="127.0.0.1", help="the default admits only this machine")
    parser.add_argument("--seed", type=int, metavar="N", help="the default is that of `factory run`")
    parser.add_argument("--profile", default="", help="a bundled profile's name, or a file")


def main(args: argparse.Namespace) -> int:
    scenario = load_scenario(args.scenario)
    settings = scenario.default_settings()
    seed = settings.seed if args.seed is None else args.seed
    mind = SimulatedMind(scenario.bank, load_profile(args.profile).changed(settings.profile), seed)
    with MindServer(mind, "simulated", args.host, args.port) as server, suppress(KeyboardInterrupt):
        say(f"Serving the simulated mind for {scenario.spec.name}, with seed {seed}, at {server.url}")
        server.serve_forever()
    return 0
