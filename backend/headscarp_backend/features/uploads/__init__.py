"""Resumable uploads by the tus protocol. A form then names them in place of sending their files."""
