"""The features of the REST API. Each package has the routes, schemas and services of one feature."""
