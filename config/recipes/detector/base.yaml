# What `fast` starts from: sonar-synth train detector --recipe base --out base
preset: fast
steps: 30000
batch: 96
learning_rate: 0.003
augmentation: {invert: 0}
looks: 3
crops: 10
# Part of a tyre is still plainly one. Part of a person could be anything.
min_visibility: {person: 0.6, tyre: 0.25}
# For each class, where under 0.03 false boxes a frame are left on aris_tank/train.
thresholds: {person: 0.7, tyre: 0.3}
synchronised: false
simulation:
  # Denser and farther than the simulator's defaults. People are the harder class, so come twice.
  targets: [person, person, tyre]
  targets_per_scene: [2, 6]
  clutter_per_scene: [4, 13]
  clutter: {driftwood: 5, chain: 5, valve: 3, frame: 2, propeller: 3}
  faint_share: 0.06
  strays_per_scene: [1, 7]
  target_span: [0.065, 0.45]
