# HoloOcean's ImagingSonar. holoocean_node's pings carry their own geometry.
# For bare arrays, give the scenario's Azimuth as fov, and RangeMin and RangeMax as the range.
/**:
  ros__parameters:
    layout: polar
    near: top
    first_beam: starboard
