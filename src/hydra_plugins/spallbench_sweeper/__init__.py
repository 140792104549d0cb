"""Hydra takes sweepers only from this namespace, which every Hydra program imports."""
