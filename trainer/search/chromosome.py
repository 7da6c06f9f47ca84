"""A network of any depth and width, up to a maximum, as a chromosome of fixed length.

Each layer has its weights, its biases and a gene that switches it on; one more gene gives the width that all
hidden layers share. The first hidden layer and the output layer have their switch too, but are always on.
Where the search chooses inputs, a switch for each input follows. Genes of absent neurons are carried unused.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bearingwatch.common.arrays import Flags, Floats, Integers
from bearingwatch.trainer.search.genetic import Loci
from bearingwatch.trainer.search.networks import Activation, Shape

SWITCH_ON = np.float32(0.3)


@dataclass(frozen=True)
class Family:
    """Chromosomes that can be run as one batch."""

    members: Integers
    shape: Shape
    positions: Integers
    """(parameters,): the gene that holds each parameter of `shape`."""


class Chromosome:
    def __init__(
        self,
        inputs: int,
        hidden_layers: int,
        width: int,
        outputs: int,
        *,
        min_width: int = 1,
        output: Activation = "tansig",
        chooses_inputs: bool = False,
    ) -> None:
        self.largest = Shape((inputs, *[width] * hidden_layers, outputs), "tansig", output)
        self.min_width, self.max_width = min_width, width
        self._grids: list[Integers] = []
        """For each layer (units, sources + 1), the gene of each weight and bias."""
        switches, start = [], 0
        for layer in self.largest.layers(np.empty(self.largest.parameters)):
            units, sources = len(layer), layer.shape[1] - 1
            weights = start + np.arange(units * sources).reshape(units, sources)
            self._grids.append(np.column_stack([weights, start + weights.size + np.arange(units)]))
            switches.append(start + layer.size)
            start += layer.size + 1
        self.optional_layers = np.array(switches[1:-1], dtype=np.intp)
        self.width_gene = start
        self.input_genes = start + 1 + np.arange(inputs if chooses_inputs else 0)
        self.length = start + 1 + len(self.input_genes)
        self.structure = np.concatenate([switches, [self.width_gene], self.input_genes]).astype(np.intp)
        self._expressed: dict[tuple[int, int], tuple[Shape, Integers]] = {}
        # Most genes lie in layers that are seldom on, and two cuts among those would exchange nothing.
        self.loci = Loci(self.structure, cuts=np.sort(self.express(0, width)[1])[1:])

    def random(self, count: int, rng: np.random.Generator, weight_range: float = 1.0) -> Floats:
        """Weights within plus and minus `weight_range`, and the other genes in [0, 1]."""
        genes = rng.uniform(-weight_range, weight_range, (count, self.length)).astype(np.float32)
        genes[:, self.structure] = rng.random((count, len(self.structure)), dtype=np.float32)
        return genes

    def vary_depth(self, genes: Floats, rng: np.random.Generator) -> None:
        """Give random chromosomes every depth, the shallow ones most often. Even draws are mostly deep."""
        genes[:, self.optional_layers] *= 2 * SWITCH_ON * rng.random((len(genes), 1), dtype=np.float32)

    def layer_genes(self, layer: int) -> Integers:
        """(units, sources + 1): the gene of each weight and bias of one layer of the largest network."""
        return self._grids[layer]

    def shrink(self, genes: Floats) -> None:
        """Make one chromosome (genes,) the smallest network there is."""
        genes[self.structure] = 0

    def widths(self, genes: Floats) -> Integers:
        choices = self.max_width - self.min_width + 1
        return self.min_width + np.minimum(
            np.maximum(genes[:, self.width_gene] * choices, 0), choices - 1
        ).astype(np.intp)

    def set_width(self, genes: Floats, width: int) -> None:
        choices = self.max_width - self.min_width + 1
        genes[:, self.width_gene] = (max(width - self.min_width, 0) + 0.5) / choices

    def inputs(self, genes: Floats) -> Flags:
        """(count, inputs). The input with the highest gene is always on."""
        if not len(self.input_genes):
            return np.ones((len(genes), self.largest.sizes[0]), dtype=bool)
        switches = genes[:, self.input_genes]
        return (switches >= SWITCH_ON) | (np.arange(switches.shape[1]) == switches.argmax(axis=1)[:, None])

    def families(self, genes: Floats, *, mixed_widths: bool = False) -> Iterator[Family]:
        """Group by architecture. With `mixed_widths` a family has its widest member's shape."""
        switches = (genes[:, self.optional_layers] >= SWITCH_ON) @ (1 << np.arange(len(self.optional_layers)))
        widths = self.widths(genes)
        keys = switches if mixed_widths else switches * (self.max_width + 1) + widths
        for key in sorted(set(keys.tolist())):
            members = np.flatnonzero(keys == key)
            yield Family(members, *self.express(int(switches[members[0]]), int(widths[members].max())))

    def express(self, switches: int, width: int) -> tuple[Shape, Integers]:
        """The shape and gene positions for a bit set of optional layers and a width."""
        if (switches, width) not in self._expressed:
            columns = [*range(width), -1]
            optional = [grid for bit, grid in enumerate(self._grids[1:-1]) if switches >> bit & 1]
            grids = [
                self._grids[0][:width],
                *[grid[:width, columns] for grid in optional],
                self._grids[-1][:, columns],
            ]
            sizes = (self.largest.sizes[0], *map(len, grids))
            positions = np.concatenate([grid.ravel() for grid in grids])
            self._expressed[switches, width] = Shape(sizes, "tansig", self.largest.output), positions
        return self._expressed[switches, width]

    def present(self, genes: Floats, shape: Shape) -> Flags:
        """(count, parameters): the parameters of `shape` that each chromosome really has."""
        mask = np.ones((len(genes), shape.parameters), bool)
        layers = shape.layers(mask)
        units = np.arange(shape.sizes[1]) < self.widths(genes)[:, None]
        layers[0][..., :-1] &= self.inputs(genes)[:, None, :]
        for layer in layers[:-1]:
            layer &= units[:, :, None]
        for layer in layers[1:]:
            layer[..., :-1] &= units[:, None, :]
        return mask

    def shape(self, genes: Floats) -> Shape:
        """Of the network that one chromosome (genes,) stands for, without its unused inputs."""
        (family,) = self.families(genes[None])
        return Shape(
            (int(self.inputs(genes[None]).sum()), *family.shape.sizes[1:]), "tansig", family.shape.output
        )

    def decode(self, genes: Floats) -> tuple[Integers, Shape, Floats]:
        """The inputs, shape and parameters of the network that one chromosome (genes,) stands for."""
        (family,) = self.families(genes[None])
        kept = self.present(genes[None], family.shape)[0]
        return np.flatnonzero(self.inputs(genes[None])), self.shape(genes), genes[family.positions[kept]]
