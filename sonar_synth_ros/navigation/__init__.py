"""Where the sonar is: poses, the tree of frames, and WGS 84."""
