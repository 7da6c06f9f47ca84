"""WAV and FLAC, through libsndfile. Integer samples are scaled so that full scale is 1."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import soundfile

from bearingwatch.common.arrays import Doubles
from bearingwatch.common.errors import InputError
from bearingwatch.trainer.recordings.source import BLOCK_FRAMES, Channel, Source

_UNKNOWN_LENGTH = 0x7FFF0000
"""A recorder that writes to a pipe cannot go back to its header, and leaves a size of at least this."""


def read(path: Path, stack: ExitStack) -> Source:
    sound = stack.enter_context(soundfile.SoundFile(path))
    # libsndfile reads what there is of a file that was cut short, and says so only in its log.
    sizes = re.search(r"^data : (\d+) \(should be (\d+)\)", sound.extra_info, re.MULTILINE)
    if sizes and int(sizes[2]) < int(sizes[1]) < _UNKNOWN_LENGTH:
        raise InputError(f"it is cut short: it holds {sizes[2]} bytes of samples out of {sizes[1]}")
    return _Sound(sound)


class _Sound(Source):
    def __init__(self, sound: soundfile.SoundFile) -> None:
        self._sound = sound
        super().__init__(
            [
                Channel(str(column + 1), sound.frames, partial(self._read, column), float(sound.samplerate))
                for column in range(sound.channels)
            ]
        )

    def _read(self, columns: int | list[int], start: int, stop: int) -> Doubles:
        self._sound.seek(start)
        return self._sound.read(stop - start, always_2d=True)[:, columns]

    def blocks(self, channels: Sequence[Channel]) -> Iterator[Doubles]:
        columns = [self.channels.index(channel) for channel in channels]
        for start in range(0, self._sound.frames, BLOCK_FRAMES):
            yield self._read(columns, start, start + BLOCK_FRAMES)
