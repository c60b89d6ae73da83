"""VTK's own formats, ParaView's indexes of them, and surfaces."""
