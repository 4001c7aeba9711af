"""Web-mercator tiles of maps, layers and hillshades."""
