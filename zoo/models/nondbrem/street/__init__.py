"""NondBREM on the street: a matching takes the place of top-n selection, and moves are trips with no fare."""
