"""Ride-hailing on hexagons: each period, a cell's idle vehicles take that cell's orders."""
