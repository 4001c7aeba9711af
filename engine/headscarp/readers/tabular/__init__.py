"""Readers for delimited text and workbooks whose rows hold coordinates or WKT."""
