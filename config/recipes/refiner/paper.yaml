# The masked CycleGAN with nine residual blocks. For a GPU.
preset: paper
method: masked
steps: 20000
batch: 1
crop: [256, 256]
