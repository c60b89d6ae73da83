"""Between VTK data sets and the core. ParaView imports this layer, so it uses vtkmodules only."""
