"""A stand-in company on loopback: its applications, the services that report on them, and a database."""
