"""`order_net`: a small network on what envelope spectra show at the fault orders."""
