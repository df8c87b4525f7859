# Blueprint Oculus. Its drivers' messages and its logs carry their own geometry.
# This aperture is for bare pictures in the low-frequency mode; in the other, give fov.
/**:
  ros__parameters:
    fov: 130.0
