"""From input files to a validated map: the public API of the library, and the steps that it shares with the server."""
