# Teledyne BlueView M900-130, as a polar image or a drawn fan. Give the range.
/**:
  ros__parameters:
    fov: 130.0
