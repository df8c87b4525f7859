"""Works out where the sonar is, from poses, the TF tree and WGS 84 fixes."""
