"""Group comparisons, bias probes and change of meaning."""
