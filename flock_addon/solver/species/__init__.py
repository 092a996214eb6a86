"""What a species does besides flocking. Each trait is one module, with its parameters, its state and its rules."""
