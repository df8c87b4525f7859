# The network of "Deep Learning from Shallow Dives", on base images from a depth camera. For a GPU.
preset: paper
atki_weight: 30
steps: 10000
crop: [192, 192]
simulation: {sensor: depth_camera}
