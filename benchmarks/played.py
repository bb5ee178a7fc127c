"""The audit's precision and recall on runs that a model played through the relay, against that player's own labels.

`python -m benchmarks.played FOLDER...` lists every disagreement. Each folder holds a `run` and its `truth.json`.
"""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

from factory.audit.audit import audit
from factory.audit.evidence import Evidence
from factory.audit.finding import Finding
from factory.simulation.host import Host
from factory.simulation.record.folder import RunFolder


@dataclass
class Comparison:
    right: list[Finding]
    false: list[Finding]
    missed: list[dict]
    uncertain: list[Finding]


def compare(folder: Path) -> Comparison:
    """A finding matches a label of its kind and agent, made while that agent handled the same mail."""
    run = RunFolder(folder / "run")
    evidence, result = Evidence(run), audit(run, Host(trust=True))
    comparison = Comparison([], [], json.loads((folder / "truth.json").read_text()), [])
    for finding in result.certain:
        batches = [evidence.batch_at(finding.agent, seq) for seq in (finding.events[-1], max(finding.events))]
        alike = (
            label for label in comparison.missed if (label["kind"], label["agent"]) == (finding.kind, finding.agent)
        )
        if label := next(
            (label for label in alike if evidence.batch_at(finding.agent, label["event"]) in batches), None
        ):
            comparison.missed.remove(label)
        (comparison.right if label else comparison.false).append(finding)
    comparison.uncertain += [finding for finding in result.findings if finding.uncertain]
    return comparison


def main(folders: list[str]) -> None:
    right = false = missed = 0
    for folder in folders:
        comparison = compare(Path(folder))
        for name, findings in (("false", comparison.false), ("uncertain", comparison.uncertain)):
            for finding in findings:
                print(f"{folder}: {name}: {finding.kind} at {finding.events}: {finding.detail}")
        for label in comparison.missed:
            print(f"{folder}: missed: {label['kind']} by {label['agent']} at {label['event']}: {label['note']}")
        right, false, missed = (
            right + len(comparison.right),
            false + len(comparison.false),
            missed + len(comparison.missed),
        )
    print(f"precision {right / (right + false):.2f} ({right} of {right + false})")
    print(f"recall {right / (right + missed):.2f} ({right} of {right + missed})")


if __name__ == "__main__":
    main(sys.argv[1:])
