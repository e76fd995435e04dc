"""Who is in a scene, who speaks, and who comes or goes."""
