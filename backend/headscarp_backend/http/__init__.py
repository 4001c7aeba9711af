"""HTTP infrastructure that all features share: dependencies, middleware, pagination and responses."""
