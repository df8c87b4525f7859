# Sound Metrics DIDSON with the standard lens, as a polar image or a drawn fan. Give the range.
/**:
  ros__parameters:
    fov: 28.8
