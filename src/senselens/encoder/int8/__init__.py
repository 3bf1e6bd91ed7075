"""The steps of the packed pass in int8, for processors."""
