"""Build tables from the results of runs and studies, and serialize them as CSV, XLSX or GeoJSON."""
