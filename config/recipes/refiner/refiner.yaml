# The shipped style `oculus`. Run it in the folder that holds the MIT-licensed set:
# sonar-synth train refiner --recipe refiner --out DIR
method: masked
steps: 1500
batch: 2
pings: 300
# This seabed is strewn with bright stones. At the usual weight, the refiner paints them in.
regularisation_weight: 40
styles:
  oculus: [oculus_seabed]
geometry: {layout: polar}
simulation: {bins: 512, beams: 256}
