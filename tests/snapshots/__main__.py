from tests.snapshots import OUTPUT
from tests.snapshots.shell import transcript
from tests.snapshots.stories import STORIES

for stale in OUTPUT.iterdir():
    stale.unlink()
for name, story in STORIES.items():
    (OUTPUT / f"{name}.txt").write_text(transcript(story), "utf-8")
