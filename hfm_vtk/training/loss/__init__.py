"""The networks' loss, and all that adapts it as a fit goes on."""
