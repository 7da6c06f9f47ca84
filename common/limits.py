"""Stated limits, well above real use. Input beyond them is refused before any work is done."""

from bearingwatch.common.errors import InputError

MAX_WINDOW = 1 << 20
MIN_NFFT = 16
MAX_NFFT = 1 << 14
MAX_CHANNELS = 16
MAX_LAYERS = 16
MAX_WIDTH = 512
MAX_LABELS = 256
MAX_FEATURES = 4096
MAX_MODEL_BYTES = 64 << 20
MAX_MANIFEST_BYTES = 64 << 20
MAX_RECORDING_BYTES = 16 << 30


def require_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"{name} is {value}; it must be from {low} to {high}")
