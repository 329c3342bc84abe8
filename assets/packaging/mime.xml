<?xml version="1.0"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-tetrascope-scene">
    <comment>Tetrascope scene</comment>
    <glob pattern="*.tscope"/>
    <glob pattern="*.tpath"/>
  </mime-type>
  <mime-type type="application/x-tetrascope-splats">
    <comment>Gaussian splats</comment>
    <glob pattern="*.splat"/>
    <glob pattern="*.ksplat"/>
    <glob pattern="*.spz"/>
    <glob pattern="*.sog"/>
    <glob pattern="*.hier"/>
  </mime-type>
  <mime-type type="application/x-tetrascope-flow">
    <comment>VTK data</comment>
    <glob pattern="*.vtu"/>
    <glob pattern="*.vti"/>
    <glob pattern="*.vtp"/>
    <glob pattern="*.vtk"/>
    <glob pattern="*.pvd"/>
    <glob pattern="*.pvtu"/>
  </mime-type>
  <mime-type type="application/x-tetrascope-cloud">
    <comment>Point cloud or mesh</comment>
    <glob pattern="*.ply"/>
    <glob pattern="*.las"/>
    <glob pattern="*.laz"/>
    <glob pattern="*.e57"/>
  </mime-type>
</mime-info>
