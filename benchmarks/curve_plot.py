"""One learning curve beside its reference levels, saved under docs/images/."""

from pathlib import Path

from matplotlib.figure import Figure


def plot_curve(name, steps, values, references, **labels):
    figure = Figure(figsize=(5.5, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.plot(steps, values, label=name)
    for (label, level), style in zip(references.items(), (":", "--", "-."), strict=False):
        axes.axhline(level, color="grey", linestyle=style, label=label)
    axes.set(xlabel="steps", xlim=0, **labels)
    axes.legend()
    folder = Path(__file__).resolve().parents[1] / "docs" / "images"
    folder.mkdir(parents=True, exist_ok=True)
    figure.savefig(folder / f"learning-{name}.png", dpi=100)
