"""The Faster R-CNN network and its losses, in torch."""
