"""The figure that sets the logged riders' waits beside the simulated ones."""

import numpy as np
from matplotlib.ticker import MultipleLocator

from zoo.evaluation.report.canvas import GREY, Looks, Plot, clock, panels, percent
from zoo.evaluation.results import Results
from zoo.evaluation.wait_check import QUANTILES


def real_waits(results: Results, looks: Looks) -> Plot | None:
    if "wait_min" not in results.fleet.get("logged", {}):
        return None
    fleets = {"real fleet": results.fleet["logged"]} | {
        name: own for name, own in results.fleet["simulated"].items() if "wait_min" in own
    }
    looks = {"real fleet": {"color": GREY, "linewidth": 3, "alpha": 0.5, "zorder": 1}, **looks}
    figure, (spread, hours) = panels(2, 2, 1.9, left=0.6, legend=looks)
    for name, own in fleets.items():
        spread.plot(own["wait_percentiles_min"], QUANTILES, **looks[name])
        hours.stairs(np.array(own["wait_by_hour_min"], float), baseline=None, **looks[name])
    spread.set(title="Served riders: picked up within", xlabel="Minutes", xlim=(0, None), ylim=(0, 1))
    spread.yaxis.set_major_formatter(percent)
    hours.set(title="Mean wait in minutes", xlabel="Time of the request", xlim=(0, 24))
    hours.set_ylim(0, 1.1 * hours.dataLim.y1)
    hours.xaxis.set_major_locator(MultipleLocator(6))
    hours.xaxis.set_major_formatter(lambda hour, _: clock(60 * hour))
    caption = (
        "The broad line is your log. The nearer a policy like your own comes to it, the more the simulated waits mean."
    )
    return Plot("real_waits", "Real and simulated waits", caption, figure)
