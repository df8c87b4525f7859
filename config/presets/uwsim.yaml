# UWSim's range camera, turned into pings by its CameraInfo. For base images, give layout depth.
/**:
  ros__parameters:
    topic: /uwsim/rangecamera
    layout: depth_ping
    axes: optical
