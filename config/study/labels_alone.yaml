# The `fast` network from random weights, for the curve of AP against labels.
steps: 200
batch: 24
proposals: 5
close_ups: 10
crops: 3
