# The shipped `fast` model: sonar-synth train detector --recipe fast --out DIR
preset: fast
steps: 7000
batch: 96
learning_rate: 0.003
looks: 3
crops: 10
test_scenes: 0
simulation:
  # Denser and farther than the simulator's defaults. People are the harder class, so come twice.
  targets: [person, person, tyre]
  targets_per_scene: [2, 6]
  clutter_per_scene: [3, 12]
  strays_per_scene: [1, 7]
  target_span: [0.065, 0.45]
