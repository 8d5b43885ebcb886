"""The stored posts of one series, as the detector asks for them."""

from collections import defaultdict
from collections.abc import Callable
from datetime import timedelta
from functools import cache

import numpy as np
from sqlalchemy import Connection

from moodline.alerts import voices
from moodline.alerts.detector import Incident
from moodline.alerts.slots import DAY, HOUR, SlotCounts, start_of
from moodline.alerts.voices import LIGHT_POST, LightPosts
from moodline.records import NEGATIVE
from moodline.store import alerts_reading as reading
from moodline.store.alerts_reading import ALL_POSTS, Heard
from moodline.store.alerts_records import Series
from moodline.store.rollups import SLOT_MICROS

_PROMPT = timedelta(minutes=15)
_HOURS_OF_A_FEED = 6
_KEPT_SLOTS = 7 * DAY
_FEW_POSTS_A_DAY = 500


class StoredPosts:
    """With `live`, the demo's posts and as-live replays are left out, so that a rehearsal pages nobody."""

    def __init__(
        self,
        connection: Connection,
        series: Series,
        live: bool,
        own_silence: Callable[["StoredPosts", int, int], int | None] = lambda posts, first, end: None,
    ) -> None:
        self.connection, self.series, self._live, self._own_silence = connection, series, live, own_silence
        # As bytes: joining a day of small record arrays takes NumPy a hundred times as long.
        self._slots: dict[int, bytes] = {}
        self._slots_ahead = 0
        self.came_live = cache(self._came_live)
        self._has_untimed_feed = cache(self._find_untimed_feed)

    def posts(self, first: int, end: int) -> LightPosts:
        # All posts together are watched for silence alone. A rise in them is some brand's, and is reported there.
        if self.series.key == ALL_POSTS.key:
            return np.zeros(0, LIGHT_POST)
        if missing := [slot for slot in range(first, end) if slot not in self._slots]:
            self._read(missing[0], missing[-1] + 1 + self._slots_ahead)
        return np.frombuffer(b"".join([self._slots[slot] for slot in range(first, end)]), LIGHT_POST)

    def silent_since(self, first: int, end: int) -> int | None:
        return self._own_silence(self, first, end)

    def counts(self, post: Heard) -> bool:
        """A post dated on arrival may come from a replayed file, unless this series has a feed that sends no times."""
        if post.staged and self._live:
            return False
        return not post.untimed or self._has_untimed_feed(post.time // SLOT_MICROS // HOUR * HOUR)

    def _read(self, first: int, end: int) -> None:
        found = defaultdict(list)
        for post in filter(self.counts, reading.heard(self.connection, self.series, start_of(first), start_of(end))):
            marks = voices.author_mark(post.author), voices.text_mark(post.text)
            labels = post.label == NEGATIVE, post.label is not None
            found[post.time // SLOT_MICROS].append((post.id, post.time, *marks, *labels))
        self._slots = {slot: posts for slot, posts in self._slots.items() if slot >= first - _KEPT_SLOTS}
        self._slots |= {slot: np.array(found[slot], LIGHT_POST).tobytes() for slot in range(first, end)}
        # History does not change, and where posts are few a query costs more than a day of them.
        is_sparse = sum(map(len, found.values())) * DAY < _FEW_POSTS_A_DAY * (end - first)
        self._slots_ahead = DAY if is_sparse and not self._live else 0

    def _came_live(self, end: int) -> bool:
        """Whether a feed brought the posts before `end` as they were written, rather than a file or a daily batch."""
        period = start_of(end - 3 * HOUR), start_of(end)
        if reading.share_live(self.connection, self.series, *period, _PROMPT) <= 0.5:
            return False
        return not reading.last_untimed(self.connection, self.series, *period) or self._has_untimed_feed(end)

    def _find_untimed_feed(self, end: int) -> bool:
        since, until = start_of(end - 2 * DAY), start_of(end)
        for _ in range(_HOURS_OF_A_FEED):
            if not (last := reading.last_untimed(self.connection, self.series, since, until)):
                return False
            until = max(since, last - timedelta(hours=1))
        return True


def apart_from_the_feed(first: int, end: int, all_posts: SlotCounts, feed_silence: Incident | None) -> int | None:
    """The start of what is a brand's own silence. When the whole feed stops, one alert says so for all brands."""
    newest = all_posts.last_before(end)
    if newest is None or newest < max(first, end - HOUR):
        return None
    if feed_silence is None:
        return first
    return max(first, feed_silence.ended) if feed_silence.ended and feed_silence.ended <= end else None
