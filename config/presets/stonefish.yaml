# Stonefish's FLS on TOPIC/image, whose first row is the farthest.
# Give topic, and the scenario's horizontal_fov, range_min and range_max.
/**:
  ros__parameters:
    layout: polar
    near: bottom
    axes: optical
