#!/usr/bin/env python3
"""host.py INSTANCE INVOCATION.json: has a manager judge a host's own book, and prints the ruling."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any


def judge(instance: str, invocation: dict[str, Any]) -> dict[str, Any]:
    """Return the run's result. There is one on every exit, so the status needs no check of its own."""
    command = ["aumos-supervisor", "run", "--json", "--wait", "--invocation", "-", instance]
    finished = subprocess.run(command, input=json.dumps(invocation).encode(), stdout=subprocess.PIPE, check=False)
    result: dict[str, Any] = json.loads(finished.stdout)
    return result


def main() -> None:
    instance, book = sys.argv[1:]
    result = judge(instance, json.loads(Path(book).read_bytes()))
    if "failure" in result:
        sys.exit(f"{result['outcome']}: {json.dumps(result['failure'])}")
    # Kept elsewhere, the journal's hash later shows that nothing up to this run was rewritten.
    print(json.dumps({"outcome": result["outcome"], "ruling": result.get("ruling"), "journal": result["journal"]}))


if __name__ == "__main__":
    main()
