"""What a director asks for. Each behaviour makes a proposal, and the director arbitrates."""
