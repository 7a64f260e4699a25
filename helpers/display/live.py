"""Sliders that redraw a figure. They feed no saved result, so a batch run passes over them unharmed."""

from collections.abc import Callable, Sequence
from io import BytesIO
from typing import Any

import ipywidgets
import matplotlib.pyplot as plt
from matplotlib.figure import Figure


def live(draw: Callable[..., Figure], **controls: tuple[Sequence[Any], Any]) -> ipywidgets.VBox:
    """One slider for each keyword, given as (values, starting value), above the figure `draw(**values)`."""
    sliders = {
        name: ipywidgets.SelectionSlider(
            options=[(f"{value:g}" if isinstance(value, float) else str(value), value) for value in values],
            value=start,
            description=name,
            continuous_update=False,
        )
        for name, (values, start) in controls.items()
    }
    # An Image, unlike an Output widget, needs no front end to capture what is drawn.
    picture = ipywidgets.Image(format="png", layout={"max_width": "100%", "align_self": "flex-start"})

    def redraw(_change: object = None) -> None:
        figure = draw(**{name: slider.value for name, slider in sliders.items()})
        png = BytesIO()
        figure.savefig(png, format="png")
        plt.close(figure)
        picture.value = png.getvalue()

    for slider in sliders.values():
        slider.observe(redraw, names="value")
    redraw()
    return ipywidgets.VBox([*sliders.values(), picture])
