# What `sonar-synth adapt` does unless told otherwise.
start_from: fast
steps: 600
batch: 24
learning_rate: 0.001
frozen: [backbone.fine.0, backbone.fine.1]
proposals: 5
close_ups: 10
crops: 3
finishing_share: 0.04
min_visibility: {tyre: 0.25, chain: 0.4, boat: 0.8}
int8: true
test_scenes: 100
simulation:
  any_size: true
  target_span: [0.065, 0.32]
  targets_per_scene: [3, 9]
  clutter_per_scene: [3, 10]
  # Every built-in class that is no target is clutter.
  clutter:
    {tyre: 2, person: 1, plane: 0.5, boat: 0.5, driftwood: 1, slab: 1, cage: 1, struts: 1,
     bundle: 1, machine: 1}
  strays_per_scene: [0, 2]
  open_water_share: 0.15
  wall_share: 0.5
  mid_water_share: 0.25
