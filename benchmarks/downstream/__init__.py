"""SensePOLAR's tables 1 to 3: what a model loses when it reads scales."""
