# What scripts/style_study trains. Folders are under its --data.
frames: aris_tank
scenes: aris_tank/scenes.csv
other_sonar: oculus_models/train
target: tyre
# The size of an unrolled ARIS frame.
sonar: {targets: [tyre], fov: 28, bins: 440, beams: 232, target_span: [0.08, 0.3], wall_share: 0.5}
depth_camera:
  sensor: depth_camera
  targets: [tyre]
  bins: 440
  beams: 320
  target_span: [0.08, 0.3]
  clutter_per_scene: [4, 14]
  wall_share: 0.5
# Sparse, as a tank is: here every object counts as foreground.
segmentation_scenes: {targets_per_scene: [0, 1], clutter_per_scene: [1, 4], wall_share: 0.7}
stylebank: {steps: 2000, batch: 8, centred_crops: 1200, atki_weight: 30}
refiner: {steps: 2500, batch: 8}
detector: {steps: 1500, batch: 32, pings: 1500, crops: 1, finishing_share: 0, test_scenes: 0}
segmenter: {steps: 1200, pings: 800}
