"""How the papers' methods converge, as a picture for the page that `reproduce` writes."""

from pathlib import Path

from matplotlib.figure import Figure

from bearingwatch.trainer.search.problem import Curve


def plot_convergence(histories: dict[str, tuple[Curve, ...]], path: Path) -> None:
    """One panel for the generations and one for the epochs, with a colour for each method."""
    figure = Figure(figsize=(11, 4), layout="constrained")
    for axes, step in zip(figure.subplots(1, 2), ("generation", "epoch"), strict=True):
        for colour, (method, history) in enumerate(histories.items()):
            curves = [curve for curve in history if curve.step == step]
            for style, curve in zip(("-", ":"), curves, strict=False):
                axes.semilogy(curve.values, style, color=f"C{colour}", label=f"{method}: {curve.name}")
        axes.set(xlabel=step, ylabel="mean squared error")
        axes.legend(fontsize=8, frameon=False)
    figure.savefig(path, dpi=100)
