"""How the divergences are estimated from two samples."""
