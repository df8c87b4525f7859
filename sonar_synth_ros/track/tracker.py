"""Joins the contacts of successive pings, and confirms those that last."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..navigation.georeference import Georeference
from ..navigation.place import Place
from ..settings.lists import scores_in
from ..settings.options import TrackOptions
from ..sonar import OBJECT, Detection, Frame, Result
from ..sonar.annotation import box_area, grouped, shared_area
from .measurements import USUAL_APERTURE, Measurement, is_metric, measurements_of
from .tracks import ReferenceFrame, Track

MAX_TRACKS = 500
_MIN_PINGS = 3
# Seconds between pings that have no time of their own. Faster ones show little that is new.
_PERIOD = 0.1
# Seconds that a stamp may go back without ending every track, as when a clock is corrected.
_JITTER = 1.0
# A score below this share of `min_score` counts against a track.
_DOUBT = 0.5
# Squared Mahalanobis distances: the most for one object, and what another class adds.
_GATE, _OTHER_CLASS = 12.0, 5.0
# An unseen track ends after this many seconds and pings, unless it is confirmed in a world frame.
_PATIENCE, _PATIENCE_PINGS = 1.5, 3
# How far an unseen object may stray in a second, and in all: in a world frame by metres, and in
# the sonar's by shares of its range.
_WORLD_STRAY, _SONAR_STRAY = (0.5, 0.25), (0.25, 0.06)
_SAME_OBJECT = 0.5


def _objects(detections: Sequence[Detection]) -> list[list[int]]:
    """Indices, grouped under the best one: an object may be read as several classes."""

    def is_same(first: int, second: int) -> bool:
        boxes = detections[first].box, detections[second].box
        return shared_area(*boxes) > _SAME_OBJECT * max(map(box_area, boxes))

    return grouped(sorted(range(len(detections)), key=lambda n: -detections[n].score), is_same)


class Tracker:
    """Ids count up from 1, and none is given twice. `options` may be replaced between pings."""

    def __init__(self, options: TrackOptions) -> None:
        self.options = options
        self._tracks: dict[int, Track] = {}
        self._serials, self._ids = itertools.count(), itertools.count(1)
        self._stamp: int | None = None
        self._now = 0.0
        self._earth: Georeference | None = None
        self.reference: ReferenceFrame | None = None
        """The last ping's."""

    @property
    def tracks(self) -> list[Track]:
        """Those that have not ended."""
        return list(self._tracks.values())

    @property
    def confirmed(self) -> list[Track]:
        return [track for track in self.tracks if track.id]

    def listing(self) -> tuple[ReferenceFrame, list[Track]]:
        """The confirmed tracks of one space: a world frame's, even while poses are missing."""
        assert self.reference
        confirmed = self.confirmed
        references = [self.reference, *(track.reference for track in reversed(confirmed))]
        reference = next((each for each in references if each.is_world), self.reference)
        return reference, [track for track in confirmed if track.reference == reference]

    def reset(self) -> list[Track]:
        """End every track, and return them."""
        ended, self._tracks = self.tracks, {}
        return ended

    def __call__(self, result: Result) -> Result:
        """Updates the tracks with a frame's detections, and returns its result with them added."""
        ping, detections = result.ping, result.detections
        # Tracks keep their first and last frame, so that must not hold the pixels.
        frame = replace(result.frame, ping=None)
        # A stamp of 0 amid others is a driver's way to give none.
        is_timed = bool(frame.stamp) and self._stamp is not None
        step = ((frame.stamp or 0) - (self._stamp or 0)) / 1e9 * is_timed
        # Frames that are files of their own may be of unrelated scenes.
        ended = self.reset() if step < -_JITTER or isinstance(frame.name, str) else []
        ended += self._end_on_restart(frame.place)
        step = step if step > 0 else _PERIOD
        self._stamp = frame.stamp or self._stamp or frame.stamp
        self._now += step
        ended += self._expire(step)

        given = self.options.vertical_fov
        aperture = math.radians(given) if given else frame.aperture or USUAL_APERTURE
        everything = [*detections, *result.faint]
        measurements, groups = measurements_of(ping, everything, aperture), _objects(everything)
        leaders = [measurements[group[0]] for group in groups]
        reference = ReferenceFrame(frame.frame_id, False, is_metric(ping))
        if (place := frame.place) and reference.is_metric:
            reference = ReferenceFrame(place.world, True, True)
            leaders = [each.moved(place.pose) for each in leaders]

        self.reference = reference
        tracks = [track for track in self._tracks.values() if track.reference == reference]
        pairs = dict(self._pair(leaders, tracks))
        track_of = {}
        for number, (measurement, group) in enumerate(zip(leaders, groups, strict=True)):
            if number not in pairs:
                track = self._begin(measurement, reference, frame, tracks)
            elif reference.is_world:
                track = pairs[number][0].fused(measurement, pairs[number][1])
            else:
                track = pairs[number][0].followed(measurement, self._now - pairs[number][0].seen_at)
            readings = [everything[index] for index in group]
            track = self._weighed(track.voted(readings), readings, step, frame)
            self._tracks[track.serial] = track
            track_of.update(dict.fromkeys(group, track))
        count = len(detections)
        return replace(
            result,
            measurements=measurements[:count],
            tracks=[track_of[index] for index in range(count)],
            ended_tracks=ended,
        )

    def _end_on_restart(self, place: Place | None) -> list[Track]:
        """Positions from before the odometry restarted are in another frame of the same name."""
        if place is None or place.earth is self._earth:
            return []
        self._earth = place.earth
        known = [(each, each.last.place) for each in self.tracks if each.reference.is_world]
        stale = (
            each
            for each, seen in known
            if seen and seen.world == place.world and seen.earth is not place.earth
        )
        return [self._tracks.pop(track.serial) for track in stale]

    def _expire(self, step: float) -> list[Track]:
        # A long silence is not a slow sonar.
        oldest = self._now - max(_PATIENCE, (_PATIENCE_PINGS + 0.5) * min(step, _PATIENCE))
        kept, ended = [], []
        for track in self._tracks.values():
            if track.id and track.reference.is_world:
                kept.append(track)
            elif track.seen_at < oldest:
                ended.append(track)
        if len(kept) > MAX_TRACKS:
            ended += sorted(kept, key=lambda track: track.seen_at)[:-MAX_TRACKS]
        return [self._tracks.pop(track.serial) for track in ended]

    def _pair(
        self, measurements: list[Measurement], tracks: list[Track]
    ) -> Iterator[tuple[int, tuple[Track, float]]]:
        """A contact's index, its track, and their squared Mahalanobis distance."""
        if not (measurements and tracks):
            return
        ages = self._now - np.array([track.seen_at for track in tracks])
        expected = np.array([track.position for track in tracks])
        if tracks[0].reference.is_world:
            stray = np.minimum(_WORLD_STRAY[0] * ages, _WORLD_STRAY[1])
        else:
            expected += ages[:, None] * [track.velocity for track in tracks]
            shares = np.minimum(_SONAR_STRAY[0] * ages, _SONAR_STRAY[1])
            stray = shares * np.linalg.norm(expected, axis=1)
        spreads = np.multiply.outer(stray**2, np.eye(3)) + [track.covariance for track in tracks]
        spreads = spreads + np.array([each.covariance for each in measurements])[:, None]
        misses = np.array([each.position for each in measurements])[:, None] - expected
        # The trace bounds every variance, which rules out far tracks cheaply.
        near = (misses**2).sum(axis=2) < _GATE * np.trace(spreads, axis1=2, axis2=3)
        scaled = np.linalg.solve(spreads[near], misses[near][..., None])[..., 0]
        choices = []
        for (row, column), distance in zip(
            np.argwhere(near).tolist(), (misses[near] * scaled).sum(axis=1).tolist(), strict=True
        ):
            detection, track = measurements[row].detection, tracks[column]
            cost = distance + _OTHER_CLASS * (1 - track.share(detection.label))
            if cost < _GATE:
                # The surest contacts and the best-known tracks choose first.
                rank = cost - 4 * detection.score - 4 * bool(track.id)
                choices.append((rank, row, column, distance))
        rows, columns = set(), set()
        for _, row, column, distance in sorted(choices):
            if row not in rows and column not in columns:
                rows.add(row)
                columns.add(column)
                yield row, (tracks[column], distance)

    def _begin(
        self, measurement: Measurement, reference: ReferenceFrame, frame: Frame, others: list[Track]
    ) -> Track:
        drifts = [each.velocity for each in others if each.id and not reference.is_world]
        return Track(
            next(self._serials),
            reference,
            measurement.position,
            measurement.covariance,
            np.mean(drifts, axis=0) if drifts else np.zeros(3),
            measurement.size,
            first=frame,
            last=frame,
            seen_at=self._now,
            weight=measurement.detection.score**2,
        )

    def _weighed(
        self, track: Track, readings: Sequence[Detection], step: float, frame: Frame
    ) -> Track:
        """A cumulative-sum test for each class, in which a ping that scores 1 counts 1."""
        by_class = {n.casefold(): score for n, score in scores_in(self.options.min_scores).items()}
        lowest = by_class.get(track.label.casefold(), self.options.min_score)
        doubt = _DOUBT * lowest
        worth = min(step / _PERIOD, 1) / (1 - doubt)
        loss = (self._now - track.seen_at - step) / step * doubt * worth
        scores = {each.label: each.score for each in reversed(readings)}
        # An unnamed contact supports every class, and a named one supports `object`.
        unnamed = scores.get(OBJECT, 0)
        scores[OBJECT] = max(scores.values())
        past = {
            name: track.evidence.get(name, track.evidence.get(OBJECT, 0)) for name in track.votes
        }
        kept = {name: max(each - max(loss, 0), 0) for name, each in past.items()}
        evidence = {name: kept[name] + (scores.get(name, unnamed) - doubt) * worth for name in kept}
        # However well one ping scores, it needs the support of recent ones.
        is_enough = kept[track.label] > 0 and evidence[track.label] >= self.options.track_evidence
        is_sure = is_enough and track.score >= lowest
        number = track.id or (next(self._ids) if is_sure and track.pings >= _MIN_PINGS else None)
        return replace(track, id=number, evidence=evidence, last=frame, seen_at=self._now)
