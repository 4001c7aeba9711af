"""Assignment of inventory records to mapped cells, and the domain that a study trains and validates on."""
