"""How well a fit explains its data, and how far it can be trusted."""
