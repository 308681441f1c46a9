"""Cities: cells, travel times, a tariff and demand, fitted from trips."""

from zoo.city.city import BUNDLED, JUNCTIONS, City, load_city
from zoo.city.days import DAY_MIN, Day, draw_days, place_trips

__all__ = ["BUNDLED", "DAY_MIN", "JUNCTIONS", "City", "Day", "draw_days", "load_city", "place_trips"]
