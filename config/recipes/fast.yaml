# The shipped `fast` model: sonar-synth train detector --recipe fast --out DIR
preset: fast
steps: 19000
batch: 24
simulation:
  # Denser and farther than the simulator's defaults. People are the harder class, so come twice.
  targets: [person, person, tyre]
  targets_per_scene: [2, 6]
  clutter_per_scene: [3, 12]
  strays_per_scene: [1, 7]
  target_span: [0.065, 0.45]
