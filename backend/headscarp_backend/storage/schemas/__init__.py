"""The pydantic models of JSON columns. Their field names are stored keys, and most are REST fields too."""
