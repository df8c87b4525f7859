# The shipped `fast` model. It goes on from the folder that the `base` recipe makes.
preset: fast
start_from: base
steps: 3400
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
  {person: 0.5, tyre: 0.25, cylinder: 0.6, box: 0.6, sphere: 0.6, chain: 0.5, propeller: 0.55,
   plane: 0.6, boat: 0.7}
simulation:
  # The harder classes come more often.
  targets:
    [person, person, person, person, tyre, tyre, cylinder, cylinder, cylinder, cylinder, box, box,
     sphere, chain, chain, propeller, propeller, propeller, plane, plane, plane, boat, boat, boat]
  any_size: true
  target_span: [0.065, 0.32]
  spans: {person: [0.055, 0.34]}
  targets_per_scene: [7, 15]
  clutter_per_scene: [1, 7]
  clutter: {driftwood: 4, valve: 2, frame: 2, junk: 2, pipe: 1.5, rope: 0}
  strays_per_scene: [1, 6]
  side_scan_share: 0.12
  empty_share: 0.04
  wall_share: 0.45
  faint_share: 0.04
  mid_water_share: 0.28
test_scenes: 0
