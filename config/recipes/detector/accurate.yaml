# The shipped `accurate` model: the weights of `fast`, run on four views of a larger canvas.
preset: accurate
start_from: fast
steps: 0
canvas: [480, 864]
simulation:
  targets: [person, tyre, cylinder, box, sphere, chain, propeller, plane, boat, object]
  any_size: true
  target_span: [0.035, 0.32]
  side_scan_share: 0.1
  open_water_share: 0.3
# Set on simulation, aris_tank/train and oculus_models/train. That of `person` is low, for a search.
thresholds:
  {person: 0.2, tyre: 0.4, cylinder: 0.35, box: 0.4, sphere: 0.4, chain: 0.35, propeller: 0.35,
   plane: 0.3, boat: 0.25, object: 0.62}
sure_scores:
  {person: 0.8, tyre: 0.54, cylinder: 0.76, box: 0.75, sphere: 0.62, chain: 0.62, propeller: 0.62,
   plane: 0.61, boat: 0.62}
sizes:
  {person: [0.4, 3.5], tyre: [0.15, 4], cylinder: [0.04, 6], box: [0.04, 15], sphere: [0.05, 5],
   chain: [0.15, 100], propeller: [0.08, 12], plane: [0.25, 100], boat: [0.3, 400]}
int8: true
half_weights: true
test_scenes: 200
