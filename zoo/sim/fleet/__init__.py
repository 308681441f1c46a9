"""The one vehicle engine: routes of stops, driving, and the table of allowed pairs. A scenario chooses rules on it."""
