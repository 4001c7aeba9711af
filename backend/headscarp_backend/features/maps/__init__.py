"""Susceptibility maps, whatever produced them: their files, tiles, point queries, classes and discovery documents."""
