"""Process management on one host: the embedded PostgreSQL and Redis servers, the workers and the API."""
