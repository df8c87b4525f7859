# Sound Metrics ARIS. The driver's sonar_info topic and .aris files carry their own geometry.
# This aperture is for bare pictures.
/**:
  ros__parameters:
    fov: 28.8
