# Tritech Gemini 720ik and 1200ik. RawSonarImage carries its own geometry.
# This aperture is for bare pictures. Set transpose if pings show as diagonal streaks.
/**:
  ros__parameters:
    fov: 120.0
