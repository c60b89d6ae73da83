"""The work that runs in a second process, and where its fits are kept."""
