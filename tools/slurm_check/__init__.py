"""Holds Tercel to a real Slurm on small random sites. tools/check-slurm is its command."""
