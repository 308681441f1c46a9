"""How many vehicles a promise to riders needs: the search, its check on later days, and the page that answers."""
