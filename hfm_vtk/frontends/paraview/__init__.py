"""What the ParaView plugin does. The plugin file itself only declares it."""
