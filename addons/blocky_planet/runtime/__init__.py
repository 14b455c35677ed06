"""What a BlockyPlanet keeps in the engine: meshes, materials and colliders. None of it is for users."""
