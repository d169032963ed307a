"""A matplotlib figure that needs no pyplot."""

import io

from matplotlib.figure import Figure


class NotebookFigure(Figure):
    """A notebook shows a plain `Figure` only after pyplot has chosen a backend."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()
