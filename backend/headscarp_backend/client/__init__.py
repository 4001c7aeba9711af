"""The REST client and batch runner behind `headscarp run`, which turns input files into result files."""
