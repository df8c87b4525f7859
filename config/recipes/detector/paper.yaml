# The detector, optimiser and augmentation of "Deep Learning from Shallow Dives".
preset: paper
optimiser: adam
learning_rate: 0.001
decay: exponential
weight_decay: 0.00001
augmentation:
  invert: 0.5
