# The shipped `accurate` model: the weights of `fast`, run on five views of a larger canvas.
preset: accurate
start_from: fast
steps: 0
canvas: [480, 768]
simulation:
  targets: [person, tyre, cylinder, box, sphere, chain, propeller, plane, boat]
  any_size: true
  target_span: [0.065, 0.32]
  side_scan_share: 0.12
thresholds:
  {person: 0.55, tyre: 0.25, cylinder: 0.4, box: 0.45, sphere: 0.45, chain: 0.25, propeller: 0.3,
   plane: 0.3, boat: 0.3}
sizes:
  {person: [0.4, 3.5], tyre: [0.15, 4], cylinder: [0.04, 6], box: [0.04, 15], sphere: [0.05, 5],
   chain: [0.15, 100], propeller: [0.08, 12], plane: [0.25, 100], boat: [0.3, 400]}
int8: true
half_weights: true
test_scenes: 200
