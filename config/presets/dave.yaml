# Project DAVE. Its ProjectedSonarImage carries its own geometry. This is for its drawn fan.
/**:
  ros__parameters:
    layout: fan
