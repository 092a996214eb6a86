"""What a boid knows of others: its neighbours, averages over coarse cells, and other flocks."""
