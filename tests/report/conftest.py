import pytest

from zoo.evaluation.report.canvas import Plot


@pytest.fixture
def plots(monkeypatch):
    """The plots by name. They are laid out but not saved, which is the slow part."""
    seen = {}

    def keep(plot, folder):
        seen[plot.name] = plot
        if plot.figure is not None:
            plot.figure.draw_without_rendering()
            folder.mkdir(exist_ok=True)
            (folder / f"{plot.name}.png").touch()

    monkeypatch.setattr(Plot, "save", keep)
    return seen
