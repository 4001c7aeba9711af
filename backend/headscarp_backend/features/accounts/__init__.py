"""Users, credentials, project membership, authorisation and the audit log."""
