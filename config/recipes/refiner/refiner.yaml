# The shipped style `oculus`. Run it in the folder that holds the MIT-licensed set:
# sonar-synth train refiner --recipe refiner --out DIR
method: masked
steps: 3000
batch: 8
# This seabed is strewn with bright stones. At full strength, the refiner paints them in.
strength: 0.5
styles:
  oculus: [oculus_seabed]
geometry: {layout: polar}
simulation: {bins: 512, beams: 256}
