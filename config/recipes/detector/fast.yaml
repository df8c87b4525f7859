# The shipped `fast` model. It goes on from the folder that the `base` recipe makes.
preset: fast
start_from: base
steps: 4200
batch: 24
learning_rate: 0.0018
frozen: [backbone.fine.0, backbone.fine.1]
proposals: 5
close_ups: 20
looks: 2
crops: 2
finishing_share: 0.05
augmentation: {invert: 0, zoomed: 0.15}
# Part of a tyre is still plainly one. Part of anything else could be anything.
min_visibility:
  {person: 0.5, tyre: 0.25, cylinder: 0.6, box: 0.6, sphere: 0.6, chain: 0.4, propeller: 0.7,
   plane: 0.6, boat: 0.8}
simulation:
  # The harder classes come more often.
  targets:
    [person, person, person, tyre, tyre, cylinder, cylinder, cylinder, cylinder, box, box,
     sphere, chain, chain, chain, propeller, propeller, plane, plane, plane, boat, boat, boat,
     boat]
  any_size: true
  target_span: [0.065, 0.32]
  spans: {person: [0.055, 0.34], cylinder: [0.06, 0.24], boat: [0.12, 0.45]}
  targets_per_scene: [3, 16]
  clutter_per_scene: [1, 8]
  clutter: {driftwood: 4, valve: 2, frame: 2, junk: 2, pipe: 0.7, rope: 0}
  strays_per_scene: [1, 6]
  side_scan_share: 0.12
  empty_share: 0.04
  wall_share: 0.55
  faint_share: 0.04
  mid_water_share: 0.28
# Set on aris_tank/train and oculus_models/train, for few false boxes and fewest of `person`.
thresholds: {person: 0.65, tyre: 0.3, chain: 0.35, propeller: 0.4, plane: 0.35, boat: 0.35}
# Wide enough for half an object, and for one that lies along its box's diagonal.
sizes:
  {person: [0.4, 3.5], tyre: [0.15, 4], cylinder: [0.04, 6], box: [0.04, 15], sphere: [0.05, 5],
   chain: [0.15, 100], propeller: [0.08, 12], plane: [0.25, 100], boat: [0.3, 400]}
int8: true
half_weights: true
test_scenes: 200
