"""What a network costs in the generated C on a Cortex-M4, as a formula that is quick enough for a search.

It covers what the search can change: the scaling of the inputs, and the layers. A test holds it to the cycle
model and to the compiler's sizes.
"""

from itertools import pairwise

from bearingwatch.trainer.search.networks import Shape

_CYCLES_PER_WEIGHT, _BYTES_PER_WEIGHT = 4, 4
# A layer with more sources than fit in registers loads each again for every neuron.
_IN_REGISTERS, _CYCLES_PER_LOAD = 24, 2
_CYCLES_PER_INPUT, _CYCLES_PER_NEURON, _CYCLES_PER_TANSIG, _CYCLES_PER_LAYER = 19, 7, 58, 30
# An input has an index, an offset and a gain. A layer's loop over its sources is unrolled.
_BYTES_PER_INPUT, _BYTES_PER_SOURCE, _BYTES_PER_LAYER = 10, 16, 40


def cycles(shape: Shape) -> int:
    """For one window."""
    inputs, *layers = shape.sizes
    reloads = sum(sources * units for sources, units in pairwise(shape.sizes) if sources > _IN_REGISTERS)
    return (
        _CYCLES_PER_WEIGHT * shape.parameters
        + _CYCLES_PER_LOAD * reloads
        + _CYCLES_PER_INPUT * inputs
        + _CYCLES_PER_NEURON * sum(layers)
        + _CYCLES_PER_TANSIG * sum(layers[:-1])
        + _CYCLES_PER_LAYER * len(layers)
    )


def flash(shape: Shape) -> int:
    """Bytes of code and constants."""
    sources = shape.sizes[:-1]
    return (
        _BYTES_PER_WEIGHT * shape.parameters
        + _BYTES_PER_INPUT * sources[0]
        + _BYTES_PER_SOURCE * sum(sources)
        + _BYTES_PER_LAYER * len(sources)
    )


def in_parameters(shape: Shape, cycles_share: float) -> float:
    """Both costs as one figure: the number of bare weights that would cost as much."""
    by_cycles, by_flash = cycles(shape) / _CYCLES_PER_WEIGHT, flash(shape) / _BYTES_PER_WEIGHT
    return cycles_share * by_cycles + (1 - cycles_share) * by_flash
