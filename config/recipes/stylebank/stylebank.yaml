# The shipped styles `seabed` and `sea`. Run it in the folder that holds the two MIT-licensed sets:
# sonar-synth train stylebank --recipe stylebank --out DIR
steps: 2500
batch: 8
centred_crops: 1200
# Both sets are busier than a simulated floor. At the usual weights, their clutter is painted in.
style_weight: 10000
atki_weight: 10
styles:
  seabed: [oculus_seabed]
  sea:
    - oculus_crops/big_propeller
    - oculus_crops/cylinder
    - oculus_crops/fishing_net
    - oculus_crops/small_propeller
    - oculus_crops/soft_pipeline
geometry: {layout: polar}
simulation: {bins: 512, beams: 256}
