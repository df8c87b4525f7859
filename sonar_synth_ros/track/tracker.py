"""Associates the detections of successive pings into tracks, and confirms those that persist."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..navigation.georeference import Georeference
from ..navigation.place import Place
from ..settings.lists import parse_scores
from ..settings.options import TrackOptions
from ..sonar import OBJECT, Detection, Frame, Result
from ..sonar.annotation import box_area, grouped, shared_area
from .measurements import USUAL_APERTURE, Measurement, is_metric, measurements_of
from .tracks import ReferenceFrame, Track

# At most this many confirmed tracks are kept in a world frame. Those unseen for longest end first.
MAX_TRACKS = 500
# A track needs detections in this many pings to be confirmed.
_MIN_PINGS = 3
# The seconds assumed between pings that have no stamps. Faster pings show little that is new, so
# they count for less.
_PERIOD = 0.1
# A stamp may go back by this many seconds without ending every track, as when a clock is corrected.
_MAX_STEP_BACK = 1.0
# A score below this share of `min_score` counts against a track.
_NEUTRAL_SCORE = 0.5
# The association gate, and the cost of disagreeing on the class, as squared Mahalanobis distances.
_GATE, _OTHER_CLASS_COST = 12.0, 5.0
# In association, a score of 1 and a confirmed track each lower a pair's rank by this much cost.
_PRIORITY = 4
# An unseen track ends after this many seconds and pings, unless it is confirmed in a world frame.
_TIMEOUT, _TIMEOUT_PINGS = 1.5, 3
# The process noise: how far an unseen object may stray in a second, and at most. It is in metres in
# a world frame, and in shares of the object's range in the sonar's frame.
_WORLD_STRAY, _SONAR_STRAY = (0.5, 0.25), (0.25, 0.06)
# Two boxes show one object if they share more than this share of the larger one's area.
_SAME_OBJECT = 0.5


def _group_by_object(detections: Sequence[Detection]) -> list[list[int]]:
    """Returns the detections' indices in one group for each object, best score first.

    One object may be detected as several classes.
    """

    def is_same(first: int, second: int) -> bool:
        boxes = detections[first].box, detections[second].box
        return shared_area(*boxes) > _SAME_OBJECT * max(map(box_area, boxes))

    return grouped(sorted(range(len(detections)), key=lambda n: -detections[n].score), is_same)


class Tracker:
    """Tracks the objects in a stream of results, in a world frame wherever pings have a pose.

    Confirmed tracks get ids that count up from 1, and none is given twice. `options` may be
    replaced between pings.
    """

    def __init__(self, options: TrackOptions) -> None:
        self.options = options
        self._tracks: dict[int, Track] = {}
        self._serials, self._ids = itertools.count(), itertools.count(1)
        self._stamp: int | None = None
        self._now = 0.0
        self._earth: Georeference | None = None
        self.reference: ReferenceFrame | None = None
        """The reference frame of the last ping's tracks."""

    @property
    def tracks(self) -> list[Track]:
        """The tracks that have not ended."""
        return list(self._tracks.values())

    @property
    def confirmed(self) -> list[Track]:
        """The confirmed tracks that have not ended."""
        return [track for track in self.tracks if track.id]

    def listing(self) -> tuple[ReferenceFrame, list[Track]]:
        """Returns one reference frame and its confirmed tracks. It needs a ping to have come.

        A world frame that has confirmed tracks is preferred, even while poses are missing.
        """
        assert self.reference
        confirmed = self.confirmed
        references = [self.reference, *(track.reference for track in reversed(confirmed))]
        reference = next((each for each in references if each.is_world), self.reference)
        return reference, [track for track in confirmed if track.reference == reference]

    def reset(self) -> list[Track]:
        """Ends every track, and returns those tracks."""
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
        ended = self.reset() if step < -_MAX_STEP_BACK or isinstance(frame.name, str) else []
        ended += self._end_on_restart(frame.place)
        step = step if step > 0 else _PERIOD
        self._stamp = frame.stamp or self._stamp or frame.stamp
        self._now += step
        ended += self._expire(step)

        given = self.options.vertical_fov
        aperture = math.radians(given) if given else frame.aperture or USUAL_APERTURE
        everything = [*detections, *result.faint]
        measurements, groups = (
            measurements_of(ping, everything, aperture),
            _group_by_object(everything),
        )
        contacts = [measurements[group[0]] for group in groups]
        reference = ReferenceFrame(frame.frame_id, False, is_metric(ping))
        if (place := frame.place) and reference.is_metric:
            reference = ReferenceFrame(place.world, True, True)
            contacts = [each.moved(place.pose) for each in contacts]

        self.reference = reference
        tracks = [track for track in self._tracks.values() if track.reference == reference]
        pairs = dict(self._associate(contacts, tracks))
        track_of = {}
        for number, (measurement, group) in enumerate(zip(contacts, groups, strict=True)):
            if number not in pairs:
                track = self._start_track(measurement, reference, frame, tracks)
            elif reference.is_world:
                track = pairs[number][0].fused(measurement, pairs[number][1])
            else:
                track = pairs[number][0].filtered(measurement, self._now - pairs[number][0].seen_at)
            members = [everything[index] for index in group]
            track = self._with_evidence(track.with_votes(members), members, step, frame)
            self._tracks[track.serial] = track
            track_of.update(dict.fromkeys(group, track))
        reported = measurements[: len(detections)]
        matched = [track_of[index] for index in range(len(detections))]
        return replace(result, measurements=reported, tracks=matched, ended_tracks=ended)

    def _end_on_restart(self, place: Place | None) -> list[Track]:
        """Ends and returns the tracks from before a restart of the odometry.

        Their positions are in another frame of the same name.
        """
        if place is None or place.earth is self._earth:
            return []
        self._earth = place.earth
        ended = []
        for track in self.tracks:
            seen = track.last.place if track.reference.is_world else None
            if seen and seen.world == place.world and seen.earth is not place.earth:
                ended.append(self._tracks.pop(track.serial))
        return ended

    def _expire(self, step: float) -> list[Track]:
        """Ends and returns timed-out and surplus tracks, `step` seconds after the last ping."""
        # The step is capped, so that a long silence is not taken for a slow sonar.
        oldest = self._now - max(_TIMEOUT, (_TIMEOUT_PINGS + 0.5) * min(step, _TIMEOUT))
        kept, ended = [], []
        for track in self._tracks.values():
            if track.id and track.reference.is_world:
                kept.append(track)
            elif track.seen_at < oldest:
                ended.append(track)
        if len(kept) > MAX_TRACKS:
            ended += sorted(kept, key=lambda track: track.seen_at)[:-MAX_TRACKS]
        return [self._tracks.pop(track.serial) for track in ended]

    def _associate(
        self, measurements: list[Measurement], tracks: list[Track]
    ) -> Iterator[tuple[int, tuple[Track, float]]]:
        """Pairs measurements with tracks by gated, greedy nearest neighbour.

        It yields a measurement's index with its track and their squared Mahalanobis distance.
        """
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
        noise = np.multiply.outer(stray**2, np.eye(3))
        covariances = noise + [track.covariance for track in tracks]
        covariances = covariances + np.array([each.covariance for each in measurements])[:, None]
        residuals = np.array([each.position for each in measurements])[:, None] - expected
        # The trace bounds every variance, which rules out far tracks cheaply.
        near = (residuals**2).sum(axis=2) < _GATE * np.trace(covariances, axis1=2, axis2=3)
        scaled = np.linalg.solve(covariances[near], residuals[near][..., None])[..., 0]
        distances = (residuals[near] * scaled).sum(axis=1).tolist()
        candidates = []
        for (row, column), distance in zip(np.argwhere(near).tolist(), distances, strict=True):
            detection, track = measurements[row].detection, tracks[column]
            cost = distance + _OTHER_CLASS_COST * (1 - track.share(detection.label))
            if cost < _GATE:
                # The surest contacts and the best-known tracks choose first.
                rank = cost - _PRIORITY * detection.score - _PRIORITY * bool(track.id)
                candidates.append((rank, row, column, distance))
        rows, columns = set(), set()
        for _, row, column, distance in sorted(candidates):
            if row not in rows and column not in columns:
                rows.add(row)
                columns.add(column)
                yield row, (tracks[column], distance)

    def _start_track(
        self, measurement: Measurement, reference: ReferenceFrame, frame: Frame, others: list[Track]
    ) -> Track:
        """Returns a new track. In the sonar's frame it drifts as the confirmed `others` do."""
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

    def _with_evidence(
        self, track: Track, detections: Sequence[Detection], step: float, frame: Frame
    ) -> Track:
        """Returns the track with this ping's evidence added, and confirmed if that is enough.

        Each class has a cumulative-sum (CUSUM) test, in which a ping that scores 1 counts 1.
        """
        by_class = {
            n.casefold(): score for n, score in parse_scores(self.options.min_scores).items()
        }
        lowest = by_class.get(track.label.casefold(), self.options.min_score)
        neutral = _NEUTRAL_SCORE * lowest
        weight = min(step / _PERIOD, 1) / (1 - neutral)
        # Each ping that missed the track counts as a score of 0.
        loss = (self._now - track.seen_at - step) / step * neutral * weight
        scores = {each.label: each.score for each in reversed(detections)}
        # An unnamed contact supports every class, and a named one supports `object`.
        unnamed = scores.get(OBJECT, 0)
        scores[OBJECT] = max(scores.values())
        kept, evidence = {}, {}
        for name in track.votes:
            past = track.evidence.get(name, track.evidence.get(OBJECT, 0))
            kept[name] = max(past - max(loss, 0), 0)
            evidence[name] = kept[name] + (scores.get(name, unnamed) - neutral) * weight
        # However well one ping scores, it needs the support of recent ones.
        is_enough = kept[track.label] > 0 and evidence[track.label] >= self.options.track_evidence
        is_sure = is_enough and track.score >= lowest
        number = track.id or (next(self._ids) if is_sure and track.pings >= _MIN_PINGS else None)
        return replace(track, id=number, evidence=evidence, last=frame, seen_at=self._now)
