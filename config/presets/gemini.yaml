# Tritech Gemini 720ik and 1200ik. RawSonarImage carries its own geometry.
# This aperture is for bare pictures.
/**:
  ros__parameters:
    fov: 120.0
