# The shipped `fast` model. It goes on from the folder that the `base` recipe makes.
preset: fast
start_from: base
steps: 12000
seed: 3
batch: 24
learning_rate: 0.0018
weight_decay: 0.05
canvas: [320, 576]
crop: [320, 256]
frozen: [backbone.fine.0, backbone.fine.1]
proposals: 10
close_ups: 24
looks: 2
crops: 1
finishing_share: 0.1
finishing_batch: 12
augmentation: {invert: 0, zoomed: 0.1, wrong_geometry: 0.16, graticule: 0.08}
# Part of a tyre is still plainly one. Part of anything else could be anything.
min_visibility:
  {person: 0.4, tyre: 0.25, cylinder: 0.5, box: 0.5, sphere: 0.5, chain: 0.4, propeller: 0.6,
   plane: 0.5, boat: 0.6, object: 0.25}
synchronised: false
simulation:
  # People, and the harder classes, come more often.
  targets:
    [person, person, person, person, person, person, person, person, tyre, tyre, tyre,
     cylinder, cylinder, cylinder, box, sphere, chain, chain, propeller, plane, plane, plane,
     boat, boat, boat, object, object, object, object, object, object, object, object, object,
     object=slab, object=cage, object=struts, object=rock, object=junk, object=wreck,
     object=machine]
  any_size: true
  target_span: [0.035, 0.32]
  spans:
    {person: [0.045, 0.45], tyre: [0.045, 0.4], cylinder: [0.03, 0.26], boat: [0.1, 0.5],
     plane: [0.06, 0.45], chain: [0.15, 0.7], object: [0.025, 0.3], wreck: [0.35, 1],
     machine: [0.15, 0.6], slab: [0.025, 0.09], cage: [0.03, 0.09], struts: [0.03, 0.09],
     junk: [0.03, 0.09], rock: [0.025, 0.07]}
  targets_per_scene: [3, 14]
  clutter_per_scene: [0, 3]
  clutter: {driftwood: 3, rope: 0.3, rubble: 1, fish: 0.2, pipe: 4}
  strays_per_scene: [0, 1]
  side_scan_share: 0.1
  empty_share: 0.04
  sparse_share: 0.3
  open_water_share: 0.3
  rubble_share: 0.15
  wall_share: 0.4
  faint_share: 0.02
  mid_water_share: 0.2
# Set on simulation, aris_tank/train and oculus_models/train. That of `person` is low, for a search.
thresholds:
  {person: 0.2, tyre: 0.4, cylinder: 0.35, box: 0.4, sphere: 0.4, chain: 0.35, propeller: 0.35,
   plane: 0.3, boat: 0.25, object: 0.63}
# Where about 85% of a name are right on those frames, or else where it is seldom given.
sure_scores:
  {person: 0.82, tyre: 0.54, cylinder: 0.79, box: 0.77, sphere: 0.62, chain: 0.68, propeller: 0.71,
   plane: 0.73, boat: 0.59}
# Wide enough for half an object, and for one that lies along its box's diagonal.
sizes:
  {person: [0.4, 3.5], tyre: [0.15, 4], cylinder: [0.04, 6], box: [0.04, 15], sphere: [0.05, 5],
   chain: [0.15, 100], propeller: [0.08, 12], plane: [0.25, 100], boat: [0.3, 400]}
int8: true
half_weights: true
test_scenes: 200
