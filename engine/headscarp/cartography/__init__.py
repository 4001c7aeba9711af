"""Printed maps: their projection, their division into sheets, and the layers and labels that are drawn on them."""
