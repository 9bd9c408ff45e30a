"""What Rundeck runs: `step.py MODE`, such as `step.py wait`.

Any Python must be able to parse this file, 2.7 included, so that an old one is told so in one line.
"""

import os
import sys

OLDEST = (3, 10)

if __name__ == "__main__":
    if sys.version_info < OLDEST:
        sys.stderr.write(
            "jobtrail: Python interpreter: %s is Python %d.%d; name one that is %d.%d or later\n"
            % ((sys.executable,) + sys.version_info[:2] + OLDEST)
        )
        sys.exit(2)

    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:0] = [here, os.path.join(here, "lib")]

    from jobtrail_rundeck.main import main

    sys.exit(main())
