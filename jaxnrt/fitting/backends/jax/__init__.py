"""The pure steps as chains for the driver: many sweeps in one program, with running sums."""
