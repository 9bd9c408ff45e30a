"""Stops and resumes waits through public names only, so that a release can run this as today's code does.

As a program it stops after a line, and prints JSON:  python -m tests.release.waits KUBECONFIG NAME LINE
"""

import json
import sys
import time

import jobtrail


def prints(line):
    return lambda update: isinstance(update, jobtrail.Lines) and line in update.to_text()


def follow_until(target, kubeconfig, is_last, checkpoint=None):
    """Stop after an update, and return the checkpoint and the lines so far."""
    checkpoint, seen = checkpoint or jobtrail.Checkpoint(), []
    with jobtrail.updates(target, kubeconfig=kubeconfig, checkpoint=checkpoint, timeout=180) as stream:
        for update in stream:
            seen.append(update)
            if is_last(update):
                return checkpoint, lines_of(seen)
    raise AssertionError(f"the wait ended too soon: {seen}")


def going_on(text, seconds):
    """The settings that resume a wait for so long. Its `timeout` counts from when it first began."""
    began = json.loads(text)["began"] or time.time()
    return {"checkpoint": jobtrail.Checkpoint.loads(text), "timeout": time.time() - began + seconds}


def resume(name, text, kubeconfig):
    checkpoint, seen = jobtrail.Checkpoint.loads(text), []
    outcome = jobtrail.wait(
        name, kubeconfig=kubeconfig, checkpoint=checkpoint, on_update=seen.append
    ).to_dict()
    # The other fields are sentences, which may be reworded.
    facts = ("status", "uid", "reason", "container_exit_code")
    return {
        "lines": lines_of(seen),
        "notices": [update.text for update in seen if isinstance(update, jobtrail.Notice)],
        "outcome": {each: outcome[each] for each in facts},
        "attempts": [[each["pod"], each["exit_code"], each["reason"]] for each in outcome["attempts"]],
        "gaps": [[each["pod"], each["container"]] for each in outcome["gaps"]],
    }


def lines_of(updates):
    batches = (update.lines for update in updates if isinstance(update, jobtrail.Lines))
    return [line.decode() for batch in batches for line in batch]


if __name__ == "__main__":
    kubeconfig, name, line = sys.argv[1:]
    checkpoint, lines = follow_until(name, kubeconfig, prints(line))
    print(json.dumps({"checkpoint": checkpoint.dumps(), "lines": lines}))
