"""From `key=value` arguments or a dict to a checked config of plain values. Imports no torch."""
