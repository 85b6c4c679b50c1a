"""CED (Song et al. 2018): Sina Weibo posts, one JSON file each."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from ansp_lib.data.reading import members, table

#: A file name starts with an index. The release files those up to this one under rumours.
LAST_RUMOUR = 2600
POSTS = r"original-microblog/\d+_[^/]*\.json"
SECONDS_A_DAY = 86_400


def _row(post: dict[str, Any], index: int) -> dict[str, Any]:
    user = post["user"]
    text = post["text"].replace("\u200b", "").strip()  # U+200B occurs in rumours alone.
    topics = (topic.replace(",", " ").strip() for topic in re.findall(r"#([^#]+)#", text))
    return {
        "text": text,
        "label": "rumour" if index <= LAST_RUMOUR else "non-rumour",
        "topics": ",".join(dict.fromkeys(filter(None, topics))),
        "location": (user["location"] or "").strip(),
        "level": str(int(user["verified_type"])),
        **{count: int(post[count]) for count in ("reposts", "likes", "comments")},
        "following": int(user["friends"]),
        "followers": int(user["followers"]),
        "time": int(post["time"]),
        "messages": int(user["messages"]),
        "joined": int(user["time"]),
    }


def read(path: Path) -> pd.DataFrame:
    """One row a post, by file index. Posts without a profile, all of them rumours, are dropped."""
    files = members(path, POSTS)
    by_name = {(int(file.stem.split("_")[0]), file.stem): file for file in files}
    rows = []
    for (index, _), file in sorted(by_name.items()):
        with file.json() as post:
            if post["user"] != "empty":
                rows.append(_row(post, index))
    frame = table(rows, path, no_user_profile=len(by_name) - len(rows))
    # Every account's age is taken at one date, because a post's own time hints at its label.
    days = (frame["time"].max() - frame.pop("joined")) / SECONDS_A_DAY
    frame["messages_per_day"] = frame.pop("messages") / days.clip(lower=1)
    return frame
