"""Protocols that give each stretch of a recording a role, and their audit."""
