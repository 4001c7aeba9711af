"""Load stored studies, maps and layers as engine objects, and cache what is derived from them."""
