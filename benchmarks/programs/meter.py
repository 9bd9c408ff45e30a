"""Run a command, and write down what it used: meter.py REPORT COMMAND...

Linux starts a child's peak memory at its parent's size, so the parent has to be this small.
"""

import json
import os
import sys
import time

if __name__ == "__main__":
    report, *command = sys.argv[1:]
    began = time.monotonic()
    _, status, used = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    usage = {
        "began": began,
        "ended": time.monotonic(),
        "cpu": used.ru_utime + used.ru_stime,
        "peak_mib": used.ru_maxrss / 1024,
        "code": os.waitstatus_to_exitcode(status),
    }
    with open(report, "w") as file:  # noqa: PTH123 - pathlib would make this process larger
        json.dump(usage, file)
