"""A fleet's whole day on the street: single vehicles that drive to their pick-ups, move empty and work in shifts."""
