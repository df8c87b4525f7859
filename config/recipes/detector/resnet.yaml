# An ImageNet ResNet-50 with a feature pyramid, for a GPU.
preset: resnet50
steps: 10000
crop: [320, 256]
learning_rate: 0.0003
